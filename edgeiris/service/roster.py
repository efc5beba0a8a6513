"""The enrolled users, in memory as templates of the running model."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Literal

from edgeiris.decision.adaptation import newest
from edgeiris.decision.attempt import Irises
from edgeiris.decision.enrolment import View, irises_of
from edgeiris.recognition.recognizer import Recognizer
from edgeiris.recognition.template import Template
from edgeiris.service.protocol import ServiceError
from edgeiris.service.store import DamagedRowError, Items, Store
from edgeiris_capture.frame import Eye
from edgeiris_capture.images import decode_image, encode_png

_log = logging.getLogger(__name__)


@dataclass(frozen=True, slots=True)
class Enrolment:
    state: Literal["ready", "reencoding", "damaged"]
    id: str | None = None
    irises: dict[Eye, list[Template]] = field(default_factory=dict)
    learnt: dict[Eye, list[Template]] = field(default_factory=dict)

    @property
    def views(self) -> dict[Eye, int]:
        return counts(self.irises)


def counts(irises: Irises) -> dict[Eye, int]:
    return {eye: len(templates) for eye, templates in irises.items()}


class Roster:
    """One thread changes it; any may take a snapshot."""

    def __init__(self, store: Store, recognizer: Recognizer) -> None:
        self._store, self._recognizer = store, recognizer
        self._users = {user: self._load(user) for user in store.users()}

    def snapshot(self) -> dict[str, Enrolment]:
        return self._users.copy()

    def require(self, user: str) -> None:
        if user not in self._users:
            raise ServiceError("unknown_user", f"nobody is enrolled as {user!r}")

    def current(self, user: str) -> Enrolment:
        """Re-encodes at once a user whose turn has not come yet."""
        self.require(user)
        if self._users[user].state == "reencoding":
            self._users[user] = self._reencode(user)
        return self._users[user]

    def reencode_one(self) -> bool:
        """Returns whether anybody was left."""
        user = next((user for user, enrolment in self._users.items() if enrolment.state == "reencoding"), None)
        if user is not None:
            self.current(user)
        return user is not None

    def enrol(self, user: str, views: Sequence[View]) -> Enrolment:
        regions, templates = _items(views)
        self._users[user] = Enrolment("ready", self._store.enrol(user, regions, templates), _irises(templates))
        return self._users[user]

    def learn(self, user: str, views: Sequence[View]) -> None:
        """The oldest learnt views make room. A failure to save changes nothing, and is only logged."""
        if not views:
            return
        enrolment = self._users[user]
        stored = self._store.read_learnt(user, str(enrolment.id))
        regions, templates = (newest([*old, *new]) for old, new in zip(stored, _items(views), strict=True))
        try:
            self._store.replace_learnt(user, str(enrolment.id), regions, templates)
        except ServiceError as error:
            _log.error("what was learnt of %r was not saved: %s", user, error)
        else:
            self._users[user] = replace(enrolment, learnt=_irises(templates))
            _log.info("learnt %d new view(s) of %r", len(views), user)

    def reset(self, user: str) -> None:
        self.require(user)
        self._store.replace_learnt(user, str(self._users[user].id), [], [])
        self._users[user] = replace(self._users[user], learnt={})

    def remove(self, user: str) -> None:
        self.require(user)
        self._store.remove(user)
        del self._users[user]

    def _load(self, user: str) -> Enrolment:
        try:
            enrolment_id, _, templates = self._store.read(user)
        except DamagedRowError:
            return _damaged(user)
        _, learnt = self._store.read_learnt(user, enrolment_id)
        if templates and all(data.startswith(self._recognizer.model.encode()) for _, data in (*templates, *learnt)):
            return Enrolment("ready", enrolment_id, _irises(templates), _irises(learnt))
        return Enrolment("reencoding", enrolment_id)

    def _reencode(self, user: str) -> Enrolment:
        try:
            enrolment_id, regions, _ = self._store.read(user)
        except DamagedRowError:
            return _damaged(user)
        learnt_regions, _ = self._store.read_learnt(user, enrolment_id)
        templates, learnt = self._encoded(regions), self._encoded(learnt_regions)
        if not templates:
            return _damaged(user)
        try:
            self._store.replace_templates(user, enrolment_id, templates)
            if learnt_regions:
                self._store.replace_learnt(user, enrolment_id, learnt_regions, learnt)
            _log.info("re-encoded %r for model %s", user, self._recognizer.model)
        except ServiceError as error:  # They serve from memory, and are made again at the next start.
            _log.error("the new templates of %r were not saved: %s", user, error)
        return Enrolment("ready", enrolment_id, _irises(templates), _irises(learnt))

    def _encoded(self, regions: Items) -> Items:
        readings = [(eye, self._recognizer.read(decode_image(region), gate=False)) for eye, region in regions]
        return [(eye, bytes(reading.template)) for eye, reading in readings if reading.template]


def _items(views: Sequence[View]) -> tuple[Items, Items]:
    """Regions and templates."""
    return [(view.eye, encode_png(view.region)) for view in views], [(view.eye, bytes(view.template)) for view in views]


def _irises(templates: Items) -> dict[Eye, list[Template]]:
    return irises_of((eye, Template.from_bytes(data)) for eye, data in templates)


def _damaged(user: str) -> Enrolment:
    _log.error("the enrolment of %r is damaged; enrol this user again", user)
    return Enrolment("damaged")
