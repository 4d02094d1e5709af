import pytest

from precise_dynamics import OFTRL, Entropy, InputError
from precise_dynamics.regularizers import to_regularizer


@pytest.mark.parametrize("text", ["entropy", " Log ", "euclidean", "tsallis:0.25", "x^2 + x^4"])
def test_a_name_rebuilds_its_regularizer(text):
    regularizer = to_regularizer(text)
    assert repr(to_regularizer(regularizer.name)) == repr(regularizer)


def test_a_subclass_cannot_pass_under_a_built_in_name():
    class Reversed(Entropy):
        def choose(self, scores):
            return super().choose(-scores)

    with pytest.raises(InputError, match="as a formula"):
        OFTRL(Reversed())
