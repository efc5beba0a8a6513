"""The daemon's settings, from one TOML file."""

import difflib
import re
import tomllib
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import msgspec
from msgspec import Meta, Struct

from edgeiris.decision.defaults import DEFAULT_FAR
from edgeiris.service.protocol import MAX_TIMEOUT_MS
from edgeiris_capture.errors import InputError
from edgeiris_capture.mounting import Mount

if TYPE_CHECKING:
    from edgeiris.recognition.recognizer import Recognizer

LOOSEST_FAR = 1e-2
_MAX_BYTES = 1 << 20
_Side = Annotated[int, Meta(ge=16, le=10_000)]


class _Table(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    pass


class Camera(Mount, frozen=True, kw_only=True):
    source: str | None = None  # if not the common one
    size: tuple[_Side, _Side] | None = None  # to ask of a V4L2 device
    fps: Annotated[float, Meta(gt=0, le=1000)] | None = None


class ModelSettings(_Table, frozen=True):
    folder: Path | None = None
    calibration: Path | None = None
    backend: str | None = None
    threads: Annotated[int, Meta(ge=1, le=64)] = 1
    provider: str | None = None
    delegate: str | None = None
    options: dict[str, str | int | float] = msgspec.field(default_factory=dict)

    def load(self) -> "Recognizer":
        from edgeiris.recognition.recognizer import Recognizer  # Reading settings must not import numba.

        return Recognizer(
            self.backend,
            self.threads,
            self.folder,
            self.calibration,
            provider=self.provider,
            delegate=self.delegate,
            options={name: str(value) for name, value in self.options.items()},
        )

    def overridden(self, **settings: object) -> "ModelSettings":
        """By those that are not None."""
        return msgspec.structs.replace(self, **{name: value for name, value in settings.items() if value is not None})


class Groups(_Table, frozen=True):
    """Who, besides the daemon's own user, may use each socket."""

    app: str | None = None
    admin: str | None = None
    feed: str | None = None


class Tcp(_Table, frozen=True):
    address: Annotated[str, Meta(pattern="^tcp://")]
    client_keys: Annotated[list[Annotated[str, Meta(min_length=40, max_length=40)]], Meta(min_length=1)]


class Config(_Table, frozen=True):
    state: Path | None = None
    source: str | None = None
    far: Annotated[float, Meta(ge=1e-20, le=LOOSEST_FAR)] = DEFAULT_FAR
    timeout_ms: Annotated[int, Meta(ge=1, le=MAX_TIMEOUT_MS)] = 5000
    presence: bool = False
    adapt: bool = True
    key_file: Path | None = None
    camera: Camera | None = None  # one that may see either eye
    left: Camera | None = None
    right: Camera | None = None
    model: ModelSettings = ModelSettings()
    groups: Groups = Groups()
    tcp: Tcp | None = None

    def __post_init__(self) -> None:
        if self.camera and (self.left or self.right):
            raise ValueError("give [camera], or [left] and [right], but not both")
        if self.presence and self.source == "push":
            raise ValueError("presence needs a source that can be watched, and push is none")


def load_config(path: Path | None, **overrides: object) -> Config:
    """Relative paths in the file start at its folder. Overrides that are None are ignored."""
    folder = path.absolute().parent if path else Path()
    try:
        settings = _read_toml(path) if path else {}
        for table in (settings, *(value for value in settings.values() if isinstance(value, dict))):
            if isinstance(source := table.get("source"), str) and source.startswith("replay:"):
                table["source"] = f"replay:{folder / source.removeprefix('replay:')}"
        settings |= {key: value for key, value in overrides.items() if value is not None}
        return msgspec.convert(settings, Config, dec_hook=lambda _, text: folder / text)
    except (ValueError, msgspec.ValidationError) as error:
        message = str(error).replace("Object contains unknown field", "unknown key").replace("`$.", "`")
        raise InputError(f"{path or 'settings'}: {message}{_suggestion(message)}") from error


def _read_toml(path: Path) -> dict[str, Any]:
    if path.stat().st_size > _MAX_BYTES:
        raise ValueError(f"a configuration may hold at most {_MAX_BYTES >> 20} MB")
    return tomllib.loads(path.read_text("utf-8-sig"))


def _suggestion(message: str) -> str:
    unknown = re.match(r"unknown key `(.*?)`", message)
    known = [key for table in (Config, Camera, ModelSettings, Groups, Tcp) for key in table.__struct_fields__]
    near = difflib.get_close_matches(unknown[1].lower(), known, 1) if unknown else []
    if not unknown or not near:
        return ""
    return "; it belongs in another table" if near[0] == unknown[1] else f"; did you mean `{near[0]}`?"
