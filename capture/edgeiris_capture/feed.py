"""Frames published over ZeroMQ by an eye tracker that owns the cameras."""

import time
from typing import Annotated, Literal

import msgspec
import zmq

from edgeiris_capture.errors import CameraError, CameraFault, InputError
from edgeiris_capture.frame import Eye, Frame
from edgeiris_capture.images import to_grey
from edgeiris_capture.ipc import Socket
from edgeiris_capture.pixels import MAX_PART_BYTES, Layout
from edgeiris_capture.source import SILENCE_SECONDS, Frames, Source

# Frames can wait in the sender's queue. One from before the attempt may show somebody else.
_FRESH_NS = 250_000_000


class FeedHeader(Layout, frozen=True, kw_only=True):
    version: Literal[1]
    eye: Eye
    timestamp_ns: Annotated[int, msgspec.Meta(ge=0)]  # CLOCK_MONOTONIC, at exposure


class Feed(Source):
    """Subscribes only while it is read, so that an idle daemon is sent nothing. The owner binds `socket`."""

    kind = "feed"
    live = True

    def __init__(self, context: zmq.Context[Socket]) -> None:
        self.socket = context.socket(zmq.SUB)
        self.socket.setsockopt(zmq.MAXMSGSIZE, MAX_PART_BYTES)
        self.socket.setsockopt(zmq.RCVHWM, 8)

    def frames(self) -> Frames:
        self.socket.subscribe(b"")
        try:
            while True:
                yield self._next_frame()
                if self.throttle.interval_ns:  # Merely receiving every frame would cost more than reading a few.
                    self.socket.unsubscribe(b"")
                    self.throttle.rest()
                    self.socket.subscribe(b"")
        finally:
            self.socket.unsubscribe(b"")

    def _next_frame(self) -> Frame:
        fault: CameraFault = "camera_silent"
        detail = "the feed sends no valid frames"
        deadline = time.monotonic() + SILENCE_SECONDS
        while (left := deadline - time.monotonic()) > 0 and self.socket.poll(int(1000 * left) + 1):
            try:
                header_part, pixels = self.socket.recv_multipart(copy=False)
                header = msgspec.json.decode(header_part.buffer, type=FeedHeader)
                if abs(time.monotonic_ns() - header.timestamp_ns) >= _FRESH_NS:
                    fault, detail = "camera_stale", "the feed's timestamps are old, or not from CLOCK_MONOTONIC"
                elif self.throttle.admits(header.eye, header.timestamp_ns):
                    return Frame(to_grey(header.view(pixels.buffer)), header.eye, header.timestamp_ns)
            except (ValueError, InputError, msgspec.DecodeError):
                self.corrupt_frames += 1
        raise CameraError(fault, detail)
