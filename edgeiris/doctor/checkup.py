"""Watch the configured cameras for a moment, and check the model and the state folder."""

import os
import time
from collections.abc import Iterator
from contextlib import ExitStack, closing
from dataclasses import dataclass, replace
from pathlib import Path

from edgeiris.doctor.frames import EyeRecord, Finding, Verdict, examine, judge, judge_wink, worst
from edgeiris.recognition.recognizer import Reading, Recognizer
from edgeiris.service import protocol, state
from edgeiris.service.config import Config
from edgeiris.service.sources import device_path, rig_without_daemon
from edgeiris_capture.arrays import Grey
from edgeiris_capture.errors import CameraError, InputError
from edgeiris_capture.frame import Eye, Frame
from edgeiris_capture.rig import CameraRig


@dataclass(frozen=True, slots=True)
class Checkup:
    findings: list[Finding]
    best_frames: list[tuple[Grey, Reading]]

    @property
    def verdict(self) -> Verdict:
        return worst(self.findings)


def check_up(config: Config, seconds: float, shut: Eye | None) -> Checkup:
    findings = _permissions(config)
    try:
        recognizer = config.model.load()
    except InputError as error:
        return Checkup([*findings, Finding("model", "unusable", str(error))], [])
    recognizer.warm_up()
    findings.append(Finding("model", "usable", f"{recognizer.model} loads, runs and is calibrated"))
    with ExitStack() as stack:
        has_source = config.source or config.camera or config.left or config.right
        rig = rig_without_daemon(config, stack) if has_source else None
        records = _watch(recognizer, rig, seconds, findings) if rig else {}
    for eye, record in sorted(records.items()):
        # The eye that is held shut cannot be judged, whichever camera sees it.
        if not shut or record.open_share == max(each.open_share for each in records.values()):
            prefix = "" if eye == "unknown" else f"{eye} "
            findings += [
                replace(finding, check=prefix + finding.check) for finding in judge(record, bool(rig and rig.timed))
            ]
    if shut:
        findings.append(judge_wink(records, shut))
    return Checkup(findings, [record.best for _, record in sorted(records.items()) if record.best])


def _watch(recognizer: Recognizer, rig: CameraRig, seconds: float, findings: list[Finding]) -> dict[Eye, EyeRecord]:
    def frames() -> Iterator[Frame]:
        deadline = None
        try:
            with closing(rig.watch()) as stream:
                for frame in filter(None, stream):
                    yield frame
                    deadline = deadline or time.monotonic() + seconds
                    if time.monotonic() > deadline:
                        return
        except CameraError as error:
            findings.append(Finding("camera", "unusable", str(error)))
        finally:
            rig.wait_until_released()

    rig.warm_up()
    records = examine(recognizer, frames())
    if rig.corrupt_frames:
        findings.append(Finding("stream", "marginal", f"{rig.corrupt_frames} corrupt frames were skipped"))
    return records


def _permissions(config: Config) -> list[Finding]:
    names = {config.source, *(camera.source for camera in (config.camera, config.left, config.right) if camera)}
    devices = [Path(path) for name in names if name and (path := device_path(name)) is not None]
    findings = []
    for device in sorted(devices):
        if device.exists() and not os.access(device, os.R_OK | os.W_OK):
            findings.append(Finding("permissions", "unusable", f"to open {device}, join the group {device.group()}"))
        if device.parent == Path("/dev") and device.exists():
            findings.append(Finding("path", "marginal", f"{device} may change at a reboot; use /dev/v4l/by-path/"))
    if config.state and config.state.is_dir():
        faults = [*filter(None, [state.folder_fault(config.state)]), *_open_to_others(config.state)]
        findings += [Finding("permissions", "unusable", fault) for fault in faults]
        if not faults:
            findings.append(Finding("permissions", "usable", f"{config.state} is private where it must be"))
    return findings


def _open_to_others(folder: Path) -> Iterator[str]:
    sockets = (protocol.APP_SOCKET, protocol.ADMIN_SOCKET, protocol.EVENTS_SOCKET, protocol.FEED_SOCKET)
    forbidden = {state.PRIVATE_FOLDER: 0o077, protocol.SIGNING_KEY_FILE: 0o022, **dict.fromkeys(sockets, 0o007)}
    for name, bits in forbidden.items():
        if (path := folder / name).exists() and path.stat().st_mode & bits:
            yield f"{path} is open to others"
