"""The example of each built-in rule prints what its docstring says."""

import doctest

import pytest

from precise_dynamics.learners import fictitious_play, mirror, smooth_regret_matching


@pytest.mark.parametrize("module", [mirror, smooth_regret_matching, fictitious_play])
def test_examples(module):
    failed, attempted = doctest.testmod(module)
    assert attempted > failed == 0
