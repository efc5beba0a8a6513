"""Connections to the daemon. Closing one cancels its request, and nothing is delivered late."""

import os
import threading
import time
import weakref
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from pathlib import Path

import msgspec
import zmq

from edgeiris.service.protocol import VERSION, Cancel, Error, Hint, Prompt, Reply, Request, ServiceError, Shown, Working
from edgeiris_capture.ipc import Socket, address_of

OnProgress = Callable[[Prompt | Hint], object]

_CONNECT_SECONDS = 1.0
_TICK_MS = 25
_REPLIES = msgspec.json.Decoder(Reply)


@dataclass(frozen=True, slots=True)
class Remote:
    """A daemon's TCP socket, which serves verify, identify and status."""

    address: str  # tcp://host:port
    server_key: str  # the text of the daemon's curve.pub
    signing_key: str  # the text of its signing.pub
    secret_key: str = field(repr=False)  # this client's, from zmq.curve_keypair()


_Connection = tuple[Socket, ExitStack]  # Closing the stack closes the socket.


class Line:
    """To one of the daemon's sockets. A connection is used again only after a request that ended well."""

    def __init__(self, target: Path | Remote, timeout: float) -> None:
        self._target, self._timeout = target, timeout
        self._idle: dict[int, _Connection] = {}  # by process: a fork must not use its parent's
        weakref.finalize(self, _hang_up, self._idle)

    def __reduce__(self) -> tuple[type["Line"], tuple[Path | Remote, float]]:
        return Line, (self._target, self._timeout)

    def ask(
        self,
        request: Request,
        pixels: Sequence[memoryview],
        on_progress: OnProgress | None,
        cancel: threading.Event | None,
    ) -> tuple[Reply, list[bytes]]:
        connection = socket, closer = self._connection()
        try:
            answer = _exchange(socket, request, pixels, self._timeout, on_progress, cancel)
        except BaseException:
            closer.close()
            raise
        if self._idle.setdefault(os.getpid(), connection) is not connection:  # Another thread was quicker.
            closer.close()
        return answer

    def _connection(self) -> _Connection:
        if idle := self._idle.pop(os.getpid(), None):
            if idle[0].poll(0, zmq.POLLOUT):
                return idle
            idle[1].close()
        closer = ExitStack()
        return closer.enter_context(_connect(self._target, self._timeout)), closer


def _hang_up(idle: dict[int, _Connection]) -> None:
    if connection := idle.pop(os.getpid(), None):
        connection[1].close()


@contextmanager
def _connect(target: Path | Remote, timeout: float) -> Iterator[Socket]:
    with ExitStack() as stack:
        socket: Socket = stack.enter_context(zmq.Context.instance().socket(zmq.DEALER))
        socket.linger, socket.immediate = 0, 1
        socket.reconnect_ivl, socket.reconnect_ivl_max = _TICK_MS, 10 * _TICK_MS
        try:
            if isinstance(target, Remote):
                name, secret = target.address, target.secret_key.strip().encode()
                socket.curve_serverkey = target.server_key.strip().encode()
                socket.curve_secretkey, socket.curve_publickey = secret, zmq.curve_public(secret)
                socket.connect(target.address)
            else:
                name, timeout = str(target), min(timeout, _CONNECT_SECONDS)
                socket.connect(f"ipc://{stack.enter_context(address_of(target))}")
        except (OSError, ValueError, zmq.ZMQError) as error:
            raise ServiceError("unavailable", f"cannot connect to {name}: {error}") from error
        if not socket.poll(int(1000 * timeout), zmq.POLLOUT):
            if isinstance(target, Path) and os.access(target, os.F_OK) and not os.access(target, os.W_OK):
                raise ServiceError("forbidden", f"you have no permission to use {name}")
            raise ServiceError("unavailable", f"no daemon answers at {name}")
        yield socket


def _exchange(
    socket: Socket,
    request: Request,
    pixels: Sequence[memoryview],
    timeout: float,
    on_progress: OnProgress | None,
    cancel: threading.Event | None,
) -> tuple[Reply, list[bytes]]:
    """The last reply and the parts that follow it. `timeout` limits silence, not the whole request."""
    _send(socket, [msgspec.json.encode(request), *pixels])
    heard = time.monotonic()
    while time.monotonic() - heard < timeout:
        if cancel and cancel.is_set():
            _send(socket, [msgspec.json.encode(Cancel(VERSION, request.id))])
            cancel = None
        if not socket.poll(_TICK_MS):
            if not socket.poll(0, zmq.POLLIN | zmq.POLLOUT):
                raise _gone()
            continue
        header, *parts = socket.recv_multipart()
        try:
            reply = _REPLIES.decode(header)
        except (msgspec.DecodeError, UnicodeDecodeError) as error:
            raise ServiceError("bad_reply", f"the daemon's reply makes no sense: {error}") from error
        if isinstance(reply, Error):
            raise ServiceError(reply.code, reply.message)
        if not isinstance(reply, Working | Prompt | Hint):
            return reply, parts
        if on_progress and not isinstance(reply, Working):
            on_progress(reply)
        if isinstance(reply, Prompt) and reply.step is not None:
            _send(socket, [msgspec.json.encode(Shown(VERSION, request.id, step=reply.step))])
        heard = time.monotonic()
    raise ServiceError("timeout", f"the daemon has been silent for {timeout:g} s")


def _send(socket: Socket, parts: Sequence[bytes | memoryview]) -> None:
    try:
        socket.send_multipart(parts, zmq.DONTWAIT, copy=False)
    except zmq.Again:
        raise _gone() from None


def _gone() -> ServiceError:
    return ServiceError("unavailable", "the daemon went away before it answered")
