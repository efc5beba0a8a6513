import numpy as np
import pytest

torch = pytest.importorskip("torch", reason="needs the train extra")

from edgeiris_models.bundle import ENCODER_FILE, SHIPPED, load_model  # noqa: E402
from edgeiris_models.runtimes import Runtime  # noqa: E402
from tools import export, shards, train_encoder, train_locator, training  # noqa: E402
from tools.networks import Encoder  # noqa: E402
from tools.weights import load_exported  # noqa: E402


@pytest.fixture(autouse=True)
def small_shards(monkeypatch):
    """Rendered in this process, where the smaller size holds."""
    monkeypatch.setattr(shards, "DRAWS_PER_SHARD", 12)
    monkeypatch.setattr(shards, "parallel_map", lambda work, jobs, *_, **__: map(work, jobs))


def weights(run):
    return torch.load(run / "checkpoint.pt")["network"]


def test_an_interrupted_training_ends_as_an_unbroken_one(tmp_path, monkeypatch):
    monkeypatch.setattr(training, "_CHECKPOINT_STEPS", 2)
    train_locator.main(tmp_path / "whole", shards=1, steps=4)
    losses, calls = train_locator.locator_losses, iter(range(4))
    with monkeypatch.context() as interrupted, pytest.raises(RuntimeError, match="StopIteration"):
        interrupted.setattr(train_locator, "locator_losses", lambda *batch: (next(calls), losses(*batch))[1])
        train_locator.main(tmp_path / "broken", shards=1, steps=4)
    train_locator.main(tmp_path / "broken", shards=1, steps=4)
    torch.testing.assert_close(weights(tmp_path / "broken"), weights(tmp_path / "whole"))


def test_the_shipped_encoder_comes_back_as_a_network_that_can_train():
    crops = shards.unpack_input(train_encoder.draw_examples(np.random.default_rng(1))[0]["crops"].reshape(4, 128, 128))
    load_exported(network := Encoder(), SHIPPED / ENCODER_FILE, crops)
    with torch.no_grad():
        grids = export.Maps(network).train()(torch.from_numpy(crops[:, None]))
    assert np.corrcoef(grids[0].ravel(), load_model(SHIPPED).encoder(crops[0]).ravel())[0, 1] > 0.99


def test_both_networks_export_to_int8_close_to_float(tmp_path):
    train_locator.main(tmp_path / "locator", shards=1, steps=2)
    train_encoder.main(tmp_path / "encoder", shards=1, steps=2)
    for folder, int8 in (("float", False), ("int8", True)):
        export.main(tmp_path / "locator", tmp_path / "encoder", tmp_path / folder, int8)
    for name, side in (("locator", 96), ("encoder", 128)):
        crop = np.random.default_rng(0).normal(size=(side, side)).astype(np.float32)
        exact, rounded = (
            Runtime("onnx").load(tmp_path / folder / f"{name}.onnx")(crop) for folder in ("float", "int8")
        )
        assert np.corrcoef(exact.ravel(), rounded.ravel())[0, 1] > 0.95
        lite = Runtime("litert").load(tmp_path / "int8" / f"{name}.onnx")(crop)
        assert np.corrcoef(lite.ravel(), rounded.ravel())[0, 1] > 0.99
        assert b"networks.py" not in (tmp_path / "int8" / f"{name}.onnx").read_bytes()
