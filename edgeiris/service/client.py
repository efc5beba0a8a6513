"""Talk to the daemon."""

import os
import secrets
import threading
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Literal, TypeVar

import msgspec

from edgeiris.service import protocol
from edgeiris.service.connection import Line, OnProgress, Remote
from edgeiris.service.protocol import VERSION, Decision, PushedFrame, Reply, Request, ServiceError
from edgeiris_capture.arrays import Grey
from edgeiris_capture.frame import Eye, check_shape

Frames = Iterable[Grey] | Mapping[Eye, Iterable[Grey]]
_Answer = TypeVar("_Answer", bound=Reply)

_ID = "1"  # A connection carries one request at a time.


class Client:
    """Safe to share between threads. Every failure is a ServiceError, or an InputError for a bad frame.

    `timeout` is how long the daemon may stay silent, in seconds. An accept at a false accept rate above
    `max_far` is an error.
    """

    def __init__(self, state: str | os.PathLike[str] | Remote, timeout: float = 5.0, max_far: float = 1.0) -> None:
        self._daemon = state if isinstance(state, Remote) else Path(state).absolute()
        self._max_far = max_far
        if isinstance(self._daemon, Remote):
            self._app = self._admin = Line(self._daemon, timeout)
        else:
            self._app = Line(self._daemon / protocol.APP_SOCKET, timeout)
            self._admin = Line(self._daemon / protocol.ADMIN_SOCKET, timeout)

    def status(self) -> protocol.Health:
        return self._ask(protocol.Status(VERSION, _ID), protocol.Health)[0]

    def users(self) -> list[str]:
        return [user.name for user in self.user_details()]

    def user_details(self) -> list[protocol.UserEntry]:
        return self._ask(protocol.Users(VERSION, _ID), protocol.UserList)[0].users

    def enroll(
        self,
        user: str,
        frames: Frames | None = None,
        *,
        eye: Literal["left", "right"] | None = None,
        on_progress: OnProgress | None = None,
        cancel: threading.Event | None = None,
    ) -> protocol.Enrolled:
        """Replaces the user's enrolment, but only if it succeeds. `eye` leaves the other eye out."""
        layouts, pixels = _packed(frames)
        request = protocol.Enroll(VERSION, _ID, user=user, eye=eye, frames=layouts)
        return self._ask(_checked(request), protocol.Enrolled, pixels, on_progress, cancel)[0]

    def verify(
        self,
        user: str,
        frames: Frames | None = None,
        liveness: bool = False,
        *,
        context: str = "",
        timeout_ms: int | None = None,
        on_progress: OnProgress | None = None,
        cancel: threading.Event | None = None,
    ) -> Decision:
        """`context` is signed with the decision, and ties it to a purpose.

        With `liveness`, `on_progress` must show each Prompt, and return once it is on the display.
        """
        layouts, pixels = _packed(frames)
        request = protocol.Verify(
            VERSION,
            _ID,
            user=user,
            nonce=_nonce(),
            context=context,
            liveness=liveness,
            timeout_ms=timeout_ms,
            frames=layouts,
        )
        return self._decide(request, pixels, on_progress, cancel)

    def identify(
        self,
        frames: Frames | None = None,
        liveness: bool = False,
        *,
        context: str = "",
        timeout_ms: int | None = None,
        on_progress: OnProgress | None = None,
        cancel: threading.Event | None = None,
    ) -> Decision:
        layouts, pixels = _packed(frames)
        request = protocol.Identify(
            VERSION, _ID, nonce=_nonce(), context=context, liveness=liveness, timeout_ms=timeout_ms, frames=layouts
        )
        return self._decide(request, pixels, on_progress, cancel)

    def wearer(self, *, context: str = "") -> Decision:
        """Who has been verified since the headset was put on. The daemon needs `presence = true`."""
        return self._decide(protocol.Wearer(VERSION, _ID, nonce=_nonce(), context=context), (), None, None)

    def headset(self, worn: bool) -> None:
        """Pass on what the platform's sensor says. While the headset is off, presence reads no frames."""
        self._ask(_checked(protocol.Headset(VERSION, _ID, worn=worn)), protocol.Done)

    def reset(self, user: str) -> None:
        """Forget the views that were learnt since enrolment."""
        self._ask(_checked(protocol.Reset(VERSION, _ID, user=user)), protocol.Done)

    def remove(self, user: str) -> None:
        self._ask(_checked(protocol.Remove(VERSION, _ID, user=user)), protocol.Done)

    def unlock(self, user: str | None = None) -> None:
        """Everybody, if no user is named."""
        self._ask(_checked(protocol.Unlock(VERSION, _ID, user=user)), protocol.Done)

    def _decide(
        self,
        request: protocol.Verify | protocol.Identify | protocol.Wearer,
        pixels: Sequence[memoryview],
        on_progress: OnProgress | None,
        cancel: threading.Event | None,
    ) -> Decision:
        from edgeiris.service import signing  # Administration starts without cryptography.

        request = _checked(request)
        parts = self._ask(request, protocol.Signed, pixels, on_progress, cancel)[1]
        return signing.check(self._signing_key(), parts, request, self._max_far)

    def _signing_key(self) -> str:
        if isinstance(self._daemon, Remote):
            return self._daemon.signing_key
        try:
            return (self._daemon / protocol.SIGNING_KEY_FILE).read_text("ascii", "replace")
        except OSError as error:
            raise ServiceError("bad_signature", f"the daemon's public key cannot be read: {error}") from error

    def _ask(
        self,
        request: Request,
        answer: type[_Answer],
        pixels: Sequence[memoryview] = (),
        on_progress: OnProgress | None = None,
        cancel: threading.Event | None = None,
    ) -> tuple[_Answer, list[bytes]]:
        line = self._app if isinstance(request, protocol.AppRequest) else self._admin
        reply, parts = line.ask(request, pixels, on_progress, cancel)
        if not isinstance(reply, answer):
            raise ServiceError("bad_reply", f"the daemon answered with {type(reply).__name__}")
        return reply, parts


_Sent = TypeVar("_Sent", bound=Request)


def _checked(request: _Sent) -> _Sent:
    """The request as the daemon will read it, or the error that it would give."""
    try:
        understood = protocol.decode_request(msgspec.json.encode(request))
    except (TypeError, UnicodeEncodeError) as error:
        raise ServiceError("bad_request", str(error)) from error
    assert isinstance(understood, type(request))
    return understood


def _nonce() -> str:
    return secrets.token_hex(16)


def _packed(frames: Frames | None) -> tuple[list[PushedFrame] | None, list[memoryview]]:
    if frames is None:
        return None, []
    by_eye: Mapping[Eye, Iterable[Grey]] = frames if isinstance(frames, Mapping) else {"unknown": frames}
    labelled = ((eye, image) for eye, images in by_eye.items() for image in images)
    layouts, pixels, size = [], [], 0
    for eye, image in labelled:
        if check_shape(image).ndim != 2 or image.dtype != "uint8":
            from edgeiris_capture.images import to_grey  # Only such frames pay for importing it.

            image = to_grey(image)
        layouts.append(PushedFrame(width=image.shape[1], height=image.shape[0], eye=eye))
        pixels.append(image.ravel().data)
        size += image.size
        protocol.check_pushed_size(len(pixels), size)
    return layouts, pixels
