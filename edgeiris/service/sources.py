"""From the configuration's words to a rig of sources."""

from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path

from edgeiris.service import state
from edgeiris.service.config import Camera, Config
from edgeiris.service.sockets import Sockets
from edgeiris_capture.cameras import Device, MjpegStream
from edgeiris_capture.errors import InputError
from edgeiris_capture.frame import Eye
from edgeiris_capture.mounting import Mount
from edgeiris_capture.replay import Replay
from edgeiris_capture.rig import CameraRig
from edgeiris_capture.source import Source

PUSH = "push"
_CHOICES = "/dev/v4l/by-id/NAME, http://URL, feed, replay:PATH, simulator or push"


def build_rig(config: Config, open_feed: Callable[[], Source]) -> CameraRig | None:
    """None where frames are pushed with each request."""
    tables: dict[Eye, Camera | None] = {"unknown": config.camera, "left": config.left, "right": config.right}
    cameras = {eye: camera for eye, camera in tables.items() if camera}
    if config.source == PUSH and not cameras:
        return None
    if not cameras:
        return CameraRig({_source(config.source, Camera(), open_feed): {}})
    by_name: dict[str | None, dict[Eye, Camera]] = {}
    for eye, camera in cameras.items():
        by_name.setdefault(camera.source or config.source, {})[eye] = camera
    mounts: dict[Source, dict[Eye, Mount]] = {}
    for name, shared in by_name.items():
        source = _source(name, max(shared.values(), key=lambda each: bool(each.size or each.fps)), open_feed)
        halves = {camera.half for camera in shared.values()}
        if len(shared) == 2 and isinstance(source, Device | MjpegStream) and halves != {"left", "right"}:
            raise InputError("two eyes on one camera each need their own `half`")
        mounts[source] = dict(shared)
    return CameraRig(mounts)


def rig_without_daemon(config: Config, stack: ExitStack) -> CameraRig | None:
    """For a command that watches the cameras itself. The stack closes a feed's socket."""

    def open_feed() -> Source:
        if config.state is None:
            raise InputError("a feed's socket lies in the state folder: give --state, and stop the daemon first")
        stack.enter_context(state.own(config.state))
        return Sockets(stack, config.state.absolute()).feed(config.groups.feed)

    return build_rig(config, open_feed)


def device_path(name: str) -> str | None:
    """None if the source is no V4L2 device."""
    return name.removeprefix("v4l2:") if name.startswith(("/dev/", "v4l2:")) else None


def _source(name: str | None, camera: Camera, open_feed: Callable[[], Source]) -> Source:
    if name is None:
        raise InputError(f"no source is set; give one of {_CHOICES}")
    if name == PUSH:
        raise InputError("pushed frames come from no camera: leave out [camera], [left] and [right]")
    if name == "feed":
        return open_feed()
    if name == "simulator":
        from edgeiris_capture.synthetic.simulator import Simulator  # Real cameras need no renderer.

        return Simulator()
    if name.startswith("replay:"):
        return Replay(Path(name.removeprefix("replay:")).absolute())
    if name.lower().startswith(("http://", "https://")):
        return MjpegStream(name)
    if (device := device_path(name)) is not None:
        return Device(device, camera.size, camera.fps)
    raise InputError(f"the source must be {_CHOICES}, not {name!r}")
