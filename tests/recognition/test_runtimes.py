import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from edgeiris import InputError, Recognizer
from edgeiris_models.bundle import ENCODER_FILE, SHIPPED


@pytest.fixture(scope="module")
def litert():
    return Recognizer("litert")


def test_a_template_from_one_runtime_verifies_in_the_other(recognizer, litert, owner, owner_later, stranger):
    enrolled = [recognizer.read(image).template for image in owner]
    scores, crossed = (
        each.compare_all([each.read(image).template for image in (*owner_later, *stranger)], enrolled)
        for each in (recognizer, litert)
    )
    assert litert.model == recognizer.model and np.abs(scores - crossed).max() < 0.5
    assert crossed[:3].min() > litert.threshold(1e-6) > litert.threshold(1e-3) > crossed[3:].max()


def test_threads_can_share_litert(litert, owner, stranger):
    frames = [*owner, *stranger]
    with ThreadPoolExecutor(4) as pool:
        together = [bytes(reading.template) for reading in pool.map(litert.read, 5 * frames)]
    assert together == 5 * [bytes(litert.read(frame).template) for frame in frames]


@pytest.mark.parametrize(("backend", "package"), [("onnx", "onnxruntime"), ("litert", "ai_edge_litert")])
def test_only_the_chosen_runtime_is_imported(backend, package, monkeypatch):
    monkeypatch.setenv("EDGEIRIS_BACKEND", backend)
    code = "import sys, edgeiris; edgeiris.Recognizer(); print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout.split()
    assert {"onnxruntime", "ai_edge_litert"} & set(loaded) == {package}


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"provider": "AbsentExecutionProvider"}, "no provider 'AbsentExecutionProvider'"),
        ({"backend": "litert", "delegate": "libabsent.so"}, "delegate 'libabsent.so' does not load"),
        ({"backend": "litert", "delegate": "libm.so.6"}, "delegate 'libm.so.6' does not load"),
        ({"delegate": "libabsent.so"}, "needs litert"),
        ({"backend": "litert", "provider": "CPUExecutionProvider"}, "needs the backend onnx"),
        ({"options": {"speed": "high"}}, "options need"),
    ],
)
def test_an_accelerator_that_is_missing_is_an_error(settings, cause):
    with pytest.raises(InputError, match=cause):
        Recognizer(**settings)


def test_a_tflite_file_from_other_weights_is_refused(tmp_path):
    folder = shutil.copytree(SHIPPED, tmp_path / "model")
    (folder / ENCODER_FILE).write_bytes(b"trained again")
    with pytest.raises(InputError, match=r"tools\.tflite"):
        Recognizer("litert", model=folder)
