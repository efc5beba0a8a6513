"""What evaluation needs of a recognition method. `Recognizer` is one."""

import hashlib
import inspect
import os
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from importlib import import_module
from pathlib import Path
from typing import Any, Protocol

from edgeiris.recognition.recognizer import Recognizer
from edgeiris_capture.arrays import Floats, Grey
from edgeiris_capture.errors import InputError
from edgeiris_capture.images import to_grey


class MethodReading(Protocol):
    @property
    def template(self) -> Any:
        """Anything that pickles, or None for a failure to acquire."""


class Method(Protocol):
    model: str  # must change whenever the weights or the settings do

    def read(self, frame: Grey, gate: bool) -> MethodReading: ...

    def compare_all(self, probes: Sequence[Any], gallery: Sequence[Any]) -> Floats:
        """Symmetric, and higher is more alike. Several threads call it at once."""


@dataclass(frozen=True, slots=True)
class MethodChoice:
    """Names a method, so that each process can make its own."""

    factory: str | None = None  # module:function
    model: Path | None = None  # a factory is given it, if there is one
    calibration: Path | None = None
    backend: str | None = None

    def load(self) -> Method:
        return _load(self)

    def load_gate(self) -> Recognizer:
        """Our gate labels every method's frames, so that all face the same pairs."""
        recognizer = _load(MethodChoice(backend=self.backend) if self.factory else self)
        assert isinstance(recognizer, Recognizer)
        return recognizer

    def fingerprint(self) -> bytes:
        """Changes with the model, and with the code that makes and compares its templates."""
        method = self.load()
        sources = [*Path(inspect.getfile(Recognizer)).parent.glob("*.py"), Path(inspect.getfile(to_grey))]
        if self.factory:
            sources.append(Path(inspect.getfile(import_module(self.factory.partition(":")[0]))))
        gate = self.load_gate()
        names = repr((self.factory, method.model, gate.model, gate.backend))
        return hashlib.sha256(names.encode() + b"".join(path.read_bytes() for path in sorted(sources))).digest()


@cache
def _load(choice: MethodChoice) -> Method:
    if choice.factory is None:
        return Recognizer(choice.backend, model=choice.model, calibration=choice.calibration)
    module, _, function = choice.factory.partition(":")
    sys.path.append(os.curdir)  # as `python -m` would find it
    try:
        factory = getattr(import_module(module), function)
    except (ImportError, AttributeError, ValueError, TypeError) as error:
        raise InputError(f"the method {choice.factory!r} does not load as module:factory: {error}") from error
    arguments = [choice.model] if choice.model else []
    try:
        inspect.signature(factory).bind(*arguments)
    except TypeError as error:
        raise InputError(f"the method {choice.factory!r} {'takes no' if arguments else 'needs'} --model") from error
    method: Method = factory(*arguments)
    if missing := [name for name in ("model", "read", "compare_all") if not hasattr(method, name)]:
        raise InputError(f"the method {choice.factory!r} has no `{missing[0]}`")
    return method
