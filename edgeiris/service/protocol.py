"""The messages between clients and the daemon. docs/protocol.md is their specification."""

import unicodedata
from typing import Annotated, Literal, TypeVar

import msgspec
from msgspec import Meta, Struct

from edgeiris_capture.frame import Eye
from edgeiris_capture.pixels import Layout

VERSION = 1
APP_SOCKET, ADMIN_SOCKET, EVENTS_SOCKET, FEED_SOCKET = "app.sock", "admin.sock", "events.sock", "feed.sock"
SIGNING_KEY_FILE, CURVE_KEY_FILE = "signing.pub", "curve.pub"

MAX_HEADER_BYTES = 64 << 10
MAX_PUSHED_FRAMES = 256
MAX_PUSHED_BYTES = 256 << 20
MAX_TIMEOUT_MS = 30_000
_MAX_NAME_LENGTH = 128

Outcome = Literal["accept", "reject", "retry", "locked"]
_Decoded = TypeVar("_Decoded")


class ServiceError(Exception):
    """A request failed. It is never an accept. `code` is for programs, the message for people."""

    def __init__(self, code: str, message: str) -> None:
        super().__init__(code, message)
        self.code, self.message = code, message

    def __str__(self) -> str:
        return self.message


def canonical_name(user: str) -> str:
    """One spelling for names that look the same, such as an accent typed as one character or two."""
    name = unicodedata.normalize("NFC", user)
    unprintable = any(unicodedata.category(letter) in ("Cc", "Cs", "Zl", "Zp") for letter in name)
    if unprintable or not name.strip() or len(name) > _MAX_NAME_LENGTH:
        raise ServiceError("bad_request", f"a user's name must be 1 to {_MAX_NAME_LENGTH} printable characters")
    return name


class PushedFrame(Layout, frozen=True, kw_only=True):
    eye: Eye = "unknown"


PushedFrames = Annotated[list[PushedFrame], Meta(max_length=MAX_PUSHED_FRAMES)]


class Envelope(Struct, frozen=True):
    """What every request has, in any version."""

    version: int
    id: Annotated[str, Meta(max_length=64)]


class _Request(Envelope, frozen=True, kw_only=True, tag_field="op", tag=str.lower, forbid_unknown_fields=True):
    pass


class Question(_Request, frozen=True, kw_only=True):
    """Its answer is signed."""

    nonce: Annotated[str, Meta(pattern=r"^[0-9a-f]{32,128}\Z")]
    context: Annotated[str, Meta(max_length=1024)] = ""


class Wearer(Question, frozen=True):
    pass


class _Attempt(Question, frozen=True, kw_only=True):
    liveness: bool = False
    timeout_ms: Annotated[int, Meta(ge=1, le=MAX_TIMEOUT_MS)] | None = None
    frames: PushedFrames | None = None


class Verify(_Attempt, frozen=True, kw_only=True):
    user: str


class Identify(_Attempt, frozen=True, kw_only=True):
    pass


class Cancel(_Request, frozen=True):
    """Ends the request that has the same id, on the same connection."""


class Shown(_Request, frozen=True, kw_only=True):
    """A step of the challenge with the same id is now on the display."""

    step: Annotated[int, Meta(ge=0, le=255)]


class Status(_Request, frozen=True):
    pass


class Enroll(_Request, frozen=True, kw_only=True):
    user: str
    eye: Literal["left", "right"] | None = None
    frames: PushedFrames | None = None


class Users(_Request, frozen=True):
    pass


class Remove(_Request, frozen=True, kw_only=True):
    user: str


class Unlock(_Request, frozen=True, kw_only=True):
    user: str | None = None  # everybody, if absent


class Reset(_Request, frozen=True, kw_only=True):
    """Forgets the views that were learnt since enrolment."""

    user: str


class Headset(_Request, frozen=True, kw_only=True):
    """What the platform's own sensor says."""

    worn: bool


AppRequest = Verify | Identify | Wearer | Shown | Cancel | Status
Request = AppRequest | Enroll | Users | Remove | Unlock | Reset | Headset


class Decision(Struct, frozen=True, kw_only=True):
    """The answer to a Question. Its JSON is what the daemon signs."""

    version: int
    op: str  # verify, identify or wearer
    nonce: str
    context: str
    user: str | None  # except for verify, set only on an accept
    enrolment_id: str | None  # set only on an accept; changes when the user enrols again
    outcome: Outcome
    reason: str | None  # what the camera or the gate found wrong, or what ended the attempt early
    wait_ms: int  # until the user may try again
    far: float
    source: str
    liveness_asked: bool
    liveness_passed: bool  # the challenge
    time_ms: int  # since 1970, UTC
    checks: list[str] = []  # the liveness checks that passed: passive, gaze, pupil

    def __bool__(self) -> bool:
        """So that `if client.verify(...)` does not let everybody in."""
        return self.outcome == "accept"


class _Message(Struct, frozen=True, kw_only=True, tag_field="type", tag=str.lower):
    version: int = VERSION
    id: str | None = None


class Working(_Message, frozen=True):
    """The request is queued or running."""


class Prompt(_Message, frozen=True):
    point: int
    right_degrees: float
    up_degrees: float
    brightness: float
    progress: float
    step: int | None = None  # of a challenge; the app answers with Shown


class Hint(_Message, frozen=True):
    reason: str | None  # None once frames are usable again
    eye: Eye
    text: str


class Signed(_Message, frozen=True, tag="decision"):
    """Two parts follow: a Decision's JSON, and its signature."""


class Enrolled(_Message, frozen=True):
    user: str
    enrolment_id: str
    views: dict[Eye, int]


class UserEntry(Struct, frozen=True):
    name: str
    state: Literal["ready", "reencoding", "damaged"]
    enrolment_id: str | None
    views: dict[Eye, int]
    failures: int
    wait_ms: int
    learnt: dict[Eye, int] = {}


class UserList(_Message, frozen=True, tag="users"):
    users: list[UserEntry]


class Health(_Message, frozen=True, tag="status"):
    source: str
    model: str
    far: float
    far_extrapolated: bool
    requests: int  # queued or running
    camera_fault: str | None  # in the last attempt
    corrupt_frames: int


class Done(_Message, frozen=True):
    pass


class Error(_Message, frozen=True):
    code: str
    message: str


class Heartbeat(_Message, frozen=True):
    pass


class Presence(_Message, frozen=True):
    change: str


Progress = Working | Prompt | Hint
Reply = Progress | Signed | Enrolled | UserList | Health | Done | Error

_ENVELOPES, _REQUESTS = msgspec.json.Decoder(Envelope), msgspec.json.Decoder(Request)


def _decode(decoder: "msgspec.json.Decoder[_Decoded]", header: bytes | memoryview) -> _Decoded:
    if len(header) > MAX_HEADER_BYTES:
        raise ServiceError("too_large", f"a header may hold at most {MAX_HEADER_BYTES >> 10} KB")
    try:
        return decoder.decode(header)
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
        raise ServiceError("bad_request", ascii(str(error)[:200])[1:-1]) from None


def op_of(request: Envelope) -> str:
    return type(request).__name__.lower()


def decode_envelope(header: bytes | memoryview) -> Envelope:
    return _decode(_ENVELOPES, header)


def decode_request(header: bytes | memoryview) -> Request:
    if (version := decode_envelope(header).version) != VERSION:
        raise ServiceError("bad_version", f"this daemon speaks version {VERSION}, not {str(version)[:20]}")
    request: Request = _decode(_REQUESTS, header)
    if isinstance(request, Verify | Enroll | Remove | Unlock | Reset) and request.user is not None:
        return msgspec.structs.replace(request, user=canonical_name(request.user))
    return request


def encode_reply(request_id: str | None, reply: Reply) -> bytes:
    return msgspec.json.encode(msgspec.structs.replace(reply, id=request_id))


def check_pushed_size(frames: int, size: int) -> None:
    if frames > MAX_PUSHED_FRAMES or size > MAX_PUSHED_BYTES:
        limits = f"{MAX_PUSHED_FRAMES} frames and {MAX_PUSHED_BYTES >> 20} MB"
        raise ServiceError("too_large", f"a request may hold at most {limits}")
