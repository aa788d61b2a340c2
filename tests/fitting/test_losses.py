import numpy as np
import pytest
from scipy.optimize import approx_fprime

from huelex import _core
from huelex.fitting._paper import parameter_gradient
from huelex.naming._shapes import to_parameters, to_shape
from huelex.reference import fitting as reference
from huelex.reference import naming

Samples = _core.fitting.Samples


def problem(rng, count, terms):
    parameters = np.column_stack(
        [
            rng.uniform(-40, 60, (terms, 3)),
            rng.uniform(8, 70, (terms, 3)),
            rng.uniform(-3, 3, (terms, 3)),
            rng.uniform(0.05, 0.5, terms),
        ]
    )
    points = rng.uniform(-50, 70, (count, 3)).astype(np.float32).astype(float)
    shares = rng.dirichlet(np.full(terms + 1, 0.3), count)[:, :terms].copy()
    shapes = np.array([to_shape(row) for row in parameters])
    return parameters, shapes, (points, shares, rng.random(count))


def assert_close(result, expected):
    (loss, gradient), (wanted, slope) = result, expected
    assert loss == pytest.approx(wanted, rel=2e-5, abs=1e-6)
    for part in (slice(0, 3), slice(3, 12), slice(12, 13)):
        scale = np.abs(slope[:, part]).max()
        np.testing.assert_allclose(gradient[:, part], slope[:, part], atol=2e-4 * scale + 1e-6)


@pytest.mark.parametrize(("count", "terms"), [(1, 2), (255, 2), (257, 11), (9001, 3), (70, 255)])
@pytest.mark.parametrize("settings", [(1, 0.7, 0), (4, 0.1, 0.5), (0.5, 1, 2)])
def test_joint_loss_matches_the_reference(isa, threads, rng, count, terms, settings):
    _, shapes, data = problem(rng, count, terms)
    expected = reference.joint_loss(shapes, *data, *settings)
    result = Samples(*data).joint_loss(shapes, *settings, threads)
    assert_close(result, expected)


@pytest.mark.parametrize(("count", "terms"), [(1, 1), (513, 1), (9001, 4)])
def test_absolute_loss_matches_the_reference(isa, threads, rng, count, terms):
    _, shapes, data = problem(rng, count, terms)
    assert_close(
        Samples(*data).absolute_loss(shapes, threads), reference.absolute_loss(shapes, *data)
    )


def test_reference_losses_follow_from_the_memberships(rng):
    parameters, shapes, (points, shares, masses) = problem(rng, 200, 4)
    errors = naming.memberships(points, parameters) - shares
    odds = np.exp(2 * naming.scores(points, parameters))
    p = odds / odds.sum(axis=1, keepdims=True)
    joint = masses @ (shares * (1 - p**0.7) / 0.7 + 0.3 * errors**2).sum(axis=1)
    data = points, shares, masses
    assert reference.joint_loss(shapes, *data, 2, 0.7, 0.3)[0] == pytest.approx(joint)
    assert reference.absolute_loss(shapes, *data)[0] == pytest.approx(masses @ abs(errors).sum(1))


@pytest.mark.parametrize(
    ("loss", "settings"), [(reference.joint_loss, (2, 0.7, 0.3)), (reference.absolute_loss, ())]
)
def test_reference_gradients_match_finite_differences(rng, loss, settings):
    _, shapes, data = problem(rng, 100, 3)
    numeric = approx_fprime(
        shapes.ravel(), lambda flat: loss(flat.reshape(-1, 13), *data, *settings)[0], 1e-9
    )
    np.testing.assert_allclose(loss(shapes, *data, *settings)[1].ravel(), numeric, 1e-4, 1e-4)


def test_gradient_by_axes_and_angles_matches_finite_differences(rng):
    for row in problem(rng, 1, 20)[0]:
        slope = rng.normal(size=13)
        numeric = approx_fprime(row, lambda x, slope=slope: to_shape(x) @ slope, 1e-7)
        np.testing.assert_allclose(parameter_gradient(row, slope), numeric, atol=1e-6)


def test_parameters_come_back_from_a_shape(rng):
    parameters, shapes, (points, _, _) = problem(rng, 50, 100)
    back = np.array([to_parameters(shape) for shape in shapes])
    np.testing.assert_allclose(naming.scores(points, back), naming.scores(points, parameters), 1e-9)


def test_a_colour_at_a_centre_keeps_the_loss_finite(isa, rng):
    _, shapes, data = problem(rng, 5, 2)
    shapes[0, :3], shapes[1, :3] = data[0][0], 0  # padding lies at the origin
    assert_close(
        Samples(*data).joint_loss(shapes, 1, 0.5, 1), reference.joint_loss(shapes, *data, 1, 0.5, 1)
    )


def test_threads_do_not_change_a_single_bit(rng):
    _, shapes, data = problem(rng, 200_000, 11)
    one, two = (Samples(*data).joint_loss(shapes, 1, 0.5, 1, threads) for threads in (1, 2))
    assert one[0] == two[0]
    np.testing.assert_array_equal(one[1], two[1])


def test_arrays_that_disagree_are_refused(rng):
    _, shapes, (points, shares, masses) = problem(rng, 10, 2)
    with pytest.raises(ValueError, match="three coordinates"):
        Samples(points[:9], shares, masses)
    with pytest.raises(ValueError, match="1 to 255"):
        Samples(points, np.ones((10, 256)), masses)
    with pytest.raises(ValueError, match="13 numbers"):
        Samples(points, shares, masses).absolute_loss(shapes[:1])
    with pytest.raises(ValueError, match="positive"):
        Samples(points, shares, masses).joint_loss(shapes, 1, 0, 0)
