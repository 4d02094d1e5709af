"""Chooses precisions, blocks and leaps, and proposes them to the checker as hints.

Nothing here is trusted: a poor choice costs time, or is declined. So every constant here is a
matter of tuning. Start at `driver`.
"""
