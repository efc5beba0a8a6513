"""Requests in, replies out. Runs on the sockets' thread, and hands all slow work to the worker."""

import itertools
import os
import queue
from contextlib import suppress
from functools import partial

import msgspec
import zmq

from edgeiris.service import protocol
from edgeiris.service.endpoint import Peer
from edgeiris.service.job import Answer, Job, JobRequest
from edgeiris.service.operations import Operations
from edgeiris.service.protocol import Error, Heartbeat, Hint, Presence, Progress, Reply, ServiceError, encode_reply
from edgeiris.service.sources import PUSH
from edgeiris.service.worker import Worker
from edgeiris_capture.arrays import Grey
from edgeiris_capture.errors import InputError
from edgeiris_capture.frame import Eye
from edgeiris_capture.ipc import Socket

MOST_JOBS = 64  # for each socket, so that apps cannot crowd out administration


class Dispatcher:
    def __init__(self, operations: Operations, events: Socket) -> None:
        self._operations, self._events = operations, events
        self._event_numbers = itertools.count(1)
        self._jobs: dict[Job, Peer] = {}
        self._reports: queue.SimpleQueue[tuple[Job | None, Progress | Presence | Answer]] = queue.SimpleQueue()
        self.reports_waiting = os.eventfd(0, os.EFD_NONBLOCK | os.EFD_CLOEXEC)
        operations.announce = partial(self._report, None)
        self.worker = Worker(operations)

    def handle(self, peer: Peer, parts: list[memoryview]) -> None:
        request_id = None
        try:
            request_id = protocol.decode_envelope(parts[0]).id
            answer = self._serve(peer, protocol.decode_request(parts[0]), parts[1:])
        except ServiceError as error:
            answer = Error(error.code, error.message), []
        except InputError as error:
            answer = Error("bad_request", str(error)), []
        if answer:
            peer.endpoint.send(peer, [encode_reply(request_id, answer[0]), *answer[1]])

    def deliver_reports(self) -> None:
        with suppress(BlockingIOError):
            os.eventfd_read(self.reports_waiting)
        while not self._reports.empty():
            job, report = self._reports.get()
            if job and isinstance(report, tuple):
                self._tell(job, *report)
                del self._jobs[job]
            elif job and isinstance(report, Progress):
                self._tell(job, report, [])
            if isinstance(report, Hint | Presence):
                self._publish(report)

    def cancel_abandoned(self) -> None:
        for job, peer in self._jobs.items():
            if peer.connection.closed:
                job.cancelled.set()

    def reassure_clients(self) -> None:
        for job in self._jobs:
            self._tell(job, protocol.Working(), [])

    def heartbeat(self) -> None:
        self._publish(Heartbeat())

    def close(self) -> None:
        for job in self._jobs:
            job.cancelled.set()
        self.worker.stop()
        self._operations.close()
        self.deliver_reports()
        os.close(self.reports_waiting)

    def _serve(self, peer: Peer, request: protocol.Request, pixels: list[memoryview]) -> Answer | None:
        if not peer.endpoint.admin and not isinstance(request, protocol.AppRequest):
            raise ServiceError("forbidden", "this request needs the admin socket")
        pushed = self._pushed_frames(getattr(request, "frames", None), pixels)
        if isinstance(request, protocol.Status):
            return self._operations.status(len(self._jobs)), []
        if isinstance(request, protocol.Users):
            return self._operations.users(), []
        if isinstance(request, protocol.Wearer):
            return self._operations.wearer(request)
        if isinstance(request, protocol.Headset):
            self._operations.headset(request.worn)
            return protocol.Done(), []
        if not isinstance(request, protocol.Cancel | protocol.Shown):
            self._submit(peer, request, pushed)
            return None
        for job in (job for job, owner in self._jobs.items() if owner == peer and job.request.id == request.id):
            if isinstance(request, protocol.Shown):
                job.shown_step = request.step
            else:
                job.cancelled.set()
        return None

    def _pushed_frames(
        self, layouts: list[protocol.PushedFrame] | None, pixels: list[memoryview]
    ) -> list[tuple[Eye, Grey]]:
        if layouts is not None and self._operations.source != PUSH:
            raise ServiceError("frames_refused", "this daemon takes frames from its own source, not from requests")
        if len(layouts or []) != len(pixels):
            raise ServiceError("bad_request", f"the header lists {len(layouts or [])} frames, and {len(pixels)} follow")
        protocol.check_pushed_size(len(pixels), sum(map(len, pixels)))
        return [(layout.eye, layout.view(data)) for layout, data in zip(layouts or [], pixels, strict=True)]

    def _submit(self, peer: Peer, request: JobRequest, pushed: list[tuple[Eye, Grey]]) -> None:
        job = Job(request, pushed, self._report)
        rivals = [each for each, owner in self._jobs.items() if owner.endpoint is peer.endpoint]
        held = sum(image.strides[0] * len(image) for each in (*rivals, job) for _, image in each.pushed)
        if len(rivals) >= MOST_JOBS or held > protocol.MAX_PUSHED_BYTES:
            raise ServiceError("busy", "too many requests are waiting; try again shortly")
        self._jobs[job] = peer
        self.worker.submit(job)

    def _report(self, job: Job | None, report: Progress | Presence | Answer) -> None:
        """Called from the worker's thread. Without a job it is only published."""
        self._reports.put((job, report))
        os.eventfd_write(self.reports_waiting, 1)

    def _tell(self, job: Job, reply: Reply, parts: list[bytes]) -> None:
        peer = self._jobs[job]
        if not peer.endpoint.send(peer, [encode_reply(job.request.id, reply), *parts]):
            job.cancelled.set()

    def _publish(self, event: Hint | Presence | Heartbeat) -> None:
        fields = {**msgspec.to_builtins(event), "number": next(self._event_numbers)}
        del fields["id"]
        self._events.send(msgspec.json.encode(fields), zmq.DONTWAIT)
