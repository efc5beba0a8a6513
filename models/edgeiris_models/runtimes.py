"""Run a network. A runtime is imported only when it is chosen."""

import ctypes
import hashlib
import os
import threading
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

# One crop (rows, columns) to its maps (rows, columns, channels), both float32.
Network = Callable[[NDArray[Any]], NDArray[Any]]

BACKENDS = {"onnx": "onnxruntime", "litert": "ai_edge_litert"}  # and the package that each needs
TFLITE_SUFFIX = ".tflite"


class ModelError(ValueError):
    """A model folder, a calibration or a runtime cannot be used."""


def default_backend() -> str:
    return os.environ.get("EDGEIRIS_BACKEND") or "onnx"


@dataclass(frozen=True, slots=True)
class Runtime:
    backend: str = field(default_factory=default_backend)
    threads: int = 1
    provider: str | None = None  # onnxruntime's
    delegate: str | None = None  # LiteRT's, as a shared library
    options: Mapping[str, str] = field(default_factory=dict)  # for either

    def __post_init__(self) -> None:
        if self.backend not in BACKENDS:
            raise ModelError(f"the backend must be one of {', '.join(BACKENDS)}, not {self.backend!r}")
        if self.threads < 1:
            raise ModelError("threads must be 1 or more")
        if (self.delegate if self.backend == "onnx" else self.provider) is not None:
            raise ModelError("a provider needs the backend onnx, and a delegate needs litert")
        if self.options and not (self.provider or self.delegate):
            raise ModelError("options need a provider or a delegate")

    def load(self, onnx_file: Path) -> Network:
        try:
            return _load_onnx(self, onnx_file) if self.backend == "onnx" else _load_litert(self, onnx_file)
        except ImportError as error:
            cure = "install edgeiris[tflite]" if self.backend == "litert" else "or set EDGEIRIS_BACKEND=litert"
            raise ModelError(f"the backend {self.backend} needs {BACKENDS[self.backend]} ({error}); {cure}") from error


def origin_mark(onnx_file: Path) -> str:
    """A .tflite file carries this, so that one left from other weights is noticed."""
    return f"edgeiris, from {hashlib.sha256(onnx_file.read_bytes()).hexdigest()}"


def _load_onnx(runtime: Runtime, path: Path) -> Network:
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # Read once, at import.
    import onnxruntime

    provider, available = runtime.provider or "CPUExecutionProvider", onnxruntime.get_available_providers()
    if provider not in available:
        raise ModelError(f"onnxruntime has no provider {provider!r}, only {', '.join(available)}")
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = runtime.threads
    options.inter_op_num_threads = 1
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    chosen = [(provider, dict(runtime.options))]
    session = onnxruntime.InferenceSession(path.read_bytes(), options, providers=chosen, enable_fallback=False)
    if provider not in session.get_providers():  # One whose own libraries are missing is dropped with a warning.
        raise ModelError(f"the provider {provider!r} does not start")

    def run(crop: NDArray[Any]) -> NDArray[Any]:
        maps: NDArray[Any] = session.run(None, {"crop": crop[None, None]})[0][0]
        return maps

    return run


def _load_litert(runtime: Runtime, onnx_file: Path) -> Network:
    from ai_edge_litert.interpreter import Interpreter, load_delegate

    path = onnx_file.with_suffix(TFLITE_SUFFIX)
    content = path.read_bytes() if path.exists() else b""
    if origin_mark(onnx_file).encode() not in content:
        raise ModelError(f"{path.name} is missing, or is of other weights; run python -m tools.tflite on the folder")
    if runtime.delegate:
        _require_library(runtime.delegate)
    delegates = [load_delegate(runtime.delegate, dict(runtime.options))] if runtime.delegate else None
    interpreter = Interpreter(model_content=content, experimental_delegates=delegates, num_threads=runtime.threads)
    interpreter.allocate_tensors()
    (source,), (result,) = interpreter.get_input_details(), interpreter.get_output_details()
    (step, zero), (result_step, result_zero) = source["quantization"], result["quantization"]
    one_at_a_time = threading.Lock()

    def run(crop: NDArray[Any]) -> NDArray[Any]:
        steps = np.rint(crop / np.float32(step))
        steps += zero
        rounded = steps.clip(-128, 127, out=steps).astype(np.int8)
        with one_at_a_time:
            interpreter.set_tensor(source["index"], rounded[None, ..., None])
            interpreter.invoke()
            maps: NDArray[Any] = interpreter.get_tensor(result["index"])[0].astype(np.float32)
        maps -= result_zero
        maps *= result_step
        return maps

    return run


def _require_library(name: str) -> None:
    """LiteRT's own loader prints a stray traceback as it gives up."""
    try:
        _ = ctypes.CDLL(name).tflite_plugin_create_delegate
    except (OSError, AttributeError) as error:
        raise ModelError(f"the delegate {name!r} does not load: {error}") from error
