import numpy as np
import pytest

from precise_dynamics.performative import Ball, Box, Draws, Simplex

SETS = [Box([0, -2, 1], [1, 3, 4]), Ball([1, -1, 0], 2), Ball(3, "1/2"), Simplex(4)]


def draws():
    return Draws(0, range(100))


def uniform_points(action_set, rounds):
    source = draws()
    return np.hstack([action_set.sample(source) for _ in range(rounds)])


@pytest.mark.parametrize("action_set", SETS)
def test_no_point_of_the_set_is_nearer_than_the_projection(action_set):
    inside, far = uniform_points(action_set, 5), 5 * draws().normal(action_set.size)
    nearest = action_set.project(far)
    angles = np.einsum("ds,dsn->sn", far - nearest, inside[:, None] - nearest[:, :, None])
    assert angles.max() <= 1e-12
    assert action_set.project(inside) == pytest.approx(inside, abs=1e-14)
    assert action_set.project(nearest) == pytest.approx(nearest, abs=1e-14)


def test_projections_at_known_points_and_from_very_far():
    assert (
        pytest.approx(np.array([[0.6, 0.4, 0]]))
        == Simplex(3).project(np.array([[0.8], [0.6], [-1]])).T
    )
    assert Simplex(2).project(np.array([[1e200], [3.0]])).T.tolist() == [[1, 0]]
    assert (
        pytest.approx(np.array([[4, 4]])) == Ball([1, 0], 5).project(np.array([[3e200], [4e200]])).T
    )
    assert Ball([1, 2], 0).project(np.array([[1.0, 5], [2, 7]])).T.tolist() == [[1, 2], [1, 2]]


@pytest.mark.parametrize("action_set", SETS)
def test_samples_have_the_uniform_laws_moments(action_set):
    mean, scales = action_set.moments()
    standard = (uniform_points(action_set, 200) - mean) / scales
    projection = np.eye(action_set.size) - isinstance(action_set, Simplex) / action_set.size
    assert standard.mean(axis=1) == pytest.approx(0, abs=0.03)
    assert np.atleast_2d(np.cov(standard)) == pytest.approx(projection, abs=0.04)


@pytest.mark.parametrize("action_set", SETS)
def test_a_margin_leaves_room_for_a_step_in_any_direction(action_set):
    source, margin = draws(), 0.9 * action_set.inradius
    directions = action_set.directions(source)
    stepped = action_set.project(9 * source.normal(action_set.size), margin) + margin * directions
    assert np.linalg.norm(directions, axis=0) == pytest.approx(1)
    assert action_set.project(stepped) == pytest.approx(stepped, abs=1e-12)
