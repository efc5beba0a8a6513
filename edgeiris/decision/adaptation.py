"""After a strong, live accept: which views the enrolment lacked.

A new view is vouched for by the enrolled views alone, never by one that was learnt, so an enrolment cannot be walked
away from its owner.
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import TypeVar

from edgeiris.decision.attempt import Irises, best_score
from edgeiris.decision.enrolment import View
from edgeiris.decision.verification import Verification
from edgeiris_capture.frame import Eye

MOST_LEARNT = 4  # views of each eye
_STRONG_FAR = 1e-10  # of the eye's best frame
_VOUCHED_FAR = 1e-6  # of the frame that is learnt
_COVERED = 0.6  # share of its score against itself, which a view that is not lacking reaches

_Item = TypeVar("_Item")


def lacking_views(verification: Verification, learnt: Irises) -> list[View]:
    """At most one for each eye. A replayed video passes the passive check, so only a challenge teaches."""
    if not (verification.challenge and verification.accepted):
        return []
    recognizer, enrolled = verification.attempt.recognizer, verification.attempt.users[verification.accepted]
    strong, vouched, lacking = recognizer.threshold(_STRONG_FAR), recognizer.threshold(_VOUCHED_FAR), []
    for eye, anchor in verification.witness.anchors.items():
        iris = (
            eye
            if eye in enrolled
            else max(enrolled, key=lambda each: best_score(recognizer, anchor.view.template, enrolled[each]))
        )
        coverage = {
            each: max(each.score or 0, best_score(recognizer, template, learnt.get(iris, ())))
            / recognizer.compare(template, template)
            for each in verification.witness.users_sightings
            if each.view.eye == eye and each.normal and (each.score or 0) >= vouched
            for template in [each.view.template]
        }
        if (anchor.score or 0) >= strong and min(coverage.values(), default=1) < _COVERED:
            lacking.append(replace(min(coverage, key=coverage.__getitem__).view, eye=iris))
    return lacking


def newest(items: Sequence[tuple[Eye, _Item]]) -> list[tuple[Eye, _Item]]:
    """The last MOST_LEARNT of each eye, in order."""
    eyes = [eye for eye, _ in items]
    return [item for index, item in enumerate(items) if eyes[index:].count(item[0]) <= MOST_LEARNT]
