import copy
import pickle

import hone
import numpy as np
import pandas as pd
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


def survey():
    frame = pd.DataFrame({"id": range(600), "u": 1000 + POINTS[:, 0], "v": 1000 + POINTS[:, 1]})
    frame["site"] = np.where(np.arange(600) % 3 == 0, "north", "south")
    frame["wet"] = np.arange(600) % 2 == 0
    frame.loc[::50, ["u", "site"]] = None
    return frame, pd.Series(np.where(POINTS[:, 0] > POINTS[:, 1], "up", "down"))


def trained():
    frame, kinds = survey()
    net = hone.nn.Mlp([None, 16, None], learning_rate=0.02, precision="fp32", total_steps=400)
    with pytest.warns(UserWarning, match="'id'"):
        net.fit(frame, kinds, epochs=10, batch_size=50)
    return net


def test_a_frame_is_read_by_its_names():
    (frame, kinds), net = survey(), trained()
    assert net.widths == (7, 16, 2)
    assert net.schema.columns[3] == hone.nn.Column("site", "category", ["south", "north"], True)
    assert np.mean(net.classify(frame) == kinds) == net.evaluate(frame, kinds).accuracy > 0.95
    assert net.classify(frame[["wet", "site", "v", "u"]]) == net.classify(frame)
    assert net.classify(frame.convert_dtypes().rename(columns=str.upper)) == net.classify(frame)
    with pytest.raises(ValueError, match='no column named "v"'):
        net.predict(frame.drop(columns="v"))
    with pytest.raises(ValueError, match='"1O" in column "v", row 1'):
        net.predict(frame[:2].assign(v=[1, "1O"]))
    with pytest.raises(ValueError, match="indexes"):
        net.evaluate(frame, kinds[::-1])
    with pytest.raises(ValueError, match="None"):
        hone.nn.Mlp([2, 2]).fit(frame, kinds, keep="id")


def test_labels_come_back_as_they_were_given():
    frame = pd.DataFrame(POINTS)
    for names in ([4, 2], [True, False], ["01", "1"], [2**53, 2**53 + 1]):
        labels = pd.Series([names[int(u > 0)] for u in POINTS[:, 0]], dtype=object)
        expected = [str(label) for label in labels]
        labels[0] = None
        net = hone.nn.Mlp([None, None], learning_rate=0.1)
        with pytest.warns(UserWarning, match="no label: 1"):
            net.fit(frame, labels, epochs=10, batch_size=50)
        assert np.mean(np.array(net.classify(frame[[1, 0]])) == expected) > 0.95
        assert net.evaluate(frame[1:], labels[1:]).accuracy > 0.95


def test_numbers_never_turn_from_names_into_places(tmp_path):
    labels = np.repeat([1, 2, 3], 20)
    points = np.eye(3)[labels - 1]
    net = hone.nn.Mlp([None, None], learning_rate=0.1)
    net.fit(points, labels, epochs=40)
    assert net.evaluate(points[:40], labels[:40]).accuracy == 1
    net.save(tmp_path / "model")
    opened = hone.nn.Mlp.open(tmp_path / "model")
    assert (
        opened.evaluate(points, labels).accuracy
        == opened.evaluate(points, labels - 1).accuracy
        == 1
    )
    with pytest.raises(ValueError, match="names or places"):
        opened.evaluate(points[:40], labels[:40])
    net.schema = net.schema._replace(class_names=["1", "2", "more"])
    assert net.evaluate(pd.DataFrame(points[:40]), labels[:40]).accuracy == 1


def test_dates_are_spelled_as_in_a_saved_table():
    frame = pd.DataFrame({"month ": pd.to_datetime(["2024-01-01", "2024-02-01"] * 9)})
    net = hone.nn.Mlp([None, None])
    net.fit(frame, ["a", "b"] * 9)
    assert net.schema.columns[0][:3] == ("month", "category", ["2024-01-01", "2024-02-01"])


def test_a_large_target_keeps_its_digits():
    dates = 1.7e9 + 10 * POINTS[:, 0]
    net = hone.nn.Mlp([None, None], loss="mean_squared_error", precision="fp32", learning_rate=0.05)
    net.fit(pd.DataFrame(POINTS), dates, epochs=30, batch_size=50)
    assert np.abs(net.predict(POINTS)[:, 0] - dates).max() < 0.1


def test_a_copy_predicts_and_trains_on_alike():
    (frame, kinds), net = survey(), trained()
    copies = [copy.copy(net), copy.deepcopy(net), pickle.loads(pickle.dumps(net))]
    losses = net.fit(frame, kinds)
    assert all(other.fit(frame, kinds) == losses for other in copies)
    small = net.to_int8()
    assert np.array_equal(copy.copy(small).predict(frame), small.predict(frame))
    assert copy.copy(hone.nn.Mlp([None, None])).fit(POINTS, kinds)


def test_loading_brings_the_schema_and_refuses_unknown_tensors(tmp_path):
    (frame, _), net = survey(), trained()
    net.save(tmp_path / "model")
    for load in (hone.nn.Mlp.load, hone.nn.Mlp.load_weights):
        fresh = hone.nn.Mlp(net.widths, precision="fp32")
        load(fresh, tmp_path / "model")
        fresh.save(tmp_path / "again")
        assert np.array_equal(
            hone.nn.Mlp.open(tmp_path / "again").predict(frame), net.predict(frame)
        )
    layer = {"0.weight": np.eye(2, dtype="f"), "0.bias": np.zeros(2, "f")}
    for extra in ("1.weight", "3.bias"):
        safetensors.numpy.save_file({**layer, extra: np.ones(2, "f")}, tmp_path / "torch")
        with pytest.raises(OSError, match=extra):
            hone.nn.Mlp([2, 2]).load_weights(tmp_path / "torch")


def test_a_nan_names_its_row_before_any_training():
    points, net = POINTS.copy(), hone.nn.Mlp([2, 2])
    points[417, 1] = np.nan
    for train in (net.fit, net.train):
        with pytest.raises(ValueError, match="row 417"):
            train(points, QUADRANTS)
    assert net.updates == net.skipped_updates == 0
