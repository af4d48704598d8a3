import hone
import numpy as np
import pytest
import safetensors.numpy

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


def test_every_kind_of_file_opens_here_and_with_safetensors(tmp_path):
    raw, names = 1000 + 50 * POINTS, ["odd", "even"]
    net = hone.nn.Mlp([2, 31, 2], precision="fp32", optimizer="lamb", learning_rate=0.02)
    net.schema = hone.nn.Schema([1000, 1000], [0.02, 0.02], class_names=names)
    net.fit(raw, QUADRANTS, epochs=20, batch_size=50)
    net.save(tmp_path / "fp32")
    net.to_int8().save(tmp_path / "int8")
    net.share_weights(bits=5)
    net.save(tmp_path / "shared")
    for storage in ("fp32", "int8", "shared"):
        opened = hone.nn.Mlp.open(tmp_path / storage)
        assert opened.storage == storage
        assert np.mean(np.array(opened.classify(raw)) == np.array(names)[QUADRANTS]) > 0.9
        weight = first_weight(storage, safetensors.numpy.load_file(tmp_path / storage))
        assert np.array_equal(weight, opened.layer(0).weight)


def first_weight(storage, tensors):
    """As docs/checkpoints.md describes it."""
    if storage == "int8":
        return tensors["0.scales"][:, None] * tensors["0.integers"]
    if storage == "shared":
        bits = np.unpackbits(tensors["0.indices"], count=31 * 2 * 5, bitorder="little")
        return tensors["0.codebook"][bits.reshape(31, 2, 5) @ 2 ** np.arange(5)]
    return tensors["0.weight"]


def test_misuse_raises():
    with pytest.raises(TypeError, match="rate"):
        hone.nn.Mlp([2, 2], rate=1)
    with pytest.raises(ValueError):
        hone.nn.Mlp([3, 2]).train(POINTS, QUADRANTS)
    with pytest.raises(ValueError):
        hone.nn.Mlp([2, 2]).train(POINTS, QUADRANTS + 5)
