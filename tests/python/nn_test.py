import hone
import numpy as np
import pytest

POINTS = np.random.default_rng(2).uniform(-1, 1, (600, 2))
QUADRANTS = (POINTS[:, 0] * POINTS[:, 1] > 0).astype(int)


@pytest.mark.parametrize("precision", ["bf16", "fp16", "int16", "fp32"])
def test_it_learns_what_no_line_can(precision):
    net = hone.nn.Mlp([2, 32, 2], precision=precision, learning_rate=0.02)
    losses = net.fit(POINTS, QUADRANTS, epochs=40, batch_size=50)
    accuracy = np.mean(net.predict(POINTS).argmax(1) == QUADRANTS)
    assert accuracy > 0.95 and losses[-1] < losses[0] / 3
    assert net.evaluate(POINTS, QUADRANTS).accuracy == pytest.approx(accuracy)
    assert (net.epochs, net.updates) == (40, 480)


def test_layers_have_a_row_for_each_output():
    net = hone.nn.Mlp([2, 3], loss="mean_squared_error", precision="fp32")
    net.set_layer(0, [[1, 2], [3, 4], [5, 6]], [1, 0, -1])
    assert net.predict([[1, 10]]).tolist() == [[22, 43, 64]]
    assert net.layer(0).weight.tolist() == [[1, 2], [3, 4], [5, 6]]
    net.train([[1, 10]], [[22, 43, 0]])
    assert np.sign(net.gradient(0).weight).tolist() == [[0, 0], [0, 0], [1, 1]]


def test_a_saved_run_carries_on(tmp_path):
    first, second = hone.nn.Mlp([2, 8, 2]), hone.nn.Mlp([2, 8, 2])
    first.fit(POINTS, QUADRANTS, epochs=2)
    first.save(tmp_path / "run.safetensors", {"data": "quadrants"})
    assert second.load(tmp_path / "run.safetensors") == {"data": "quadrants"}
    assert first.fit(POINTS, QUADRANTS) == second.fit(POINTS, QUADRANTS)
    with pytest.raises(OSError):
        hone.nn.Mlp([2, 9, 2]).load(tmp_path / "run.safetensors")


def test_misuse_raises():
    with pytest.raises(TypeError, match="rate"):
        hone.nn.Mlp([2, 2], rate=1)
    with pytest.raises(ValueError):
        hone.nn.Mlp([3, 2]).train(POINTS, QUADRANTS)
    with pytest.raises(ValueError):
        hone.nn.Mlp([2, 2]).train(POINTS, QUADRANTS + 5)
