"""Formulas for r(x): the parser, and proved facts about a formula on all of (0,1)."""
