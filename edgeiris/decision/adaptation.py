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
from edgeiris.recognition.recognizer import Recognizer
from edgeiris.recognition.template import Template
from edgeiris_capture.frame import Eye

MOST_LEARNT = 4  # views of each eye
_VOUCHED_FAR = 1e-6
# A frame's score as a share of its score against itself. The owner's best frame mostly reaches this. A blend with
# another iris does so only while little of the other shows.
_COVERED = 0.55

_Item = TypeVar("_Item")


def lacking_views(verification: Verification, learnt: Irises) -> list[View]:
    """At most one for each eye. A replayed video passes the passive check, so only a challenge teaches."""
    if not (verification.challenge and verification.accepted):
        return []
    recognizer, enrolled = verification.attempt.recognizer, verification.attempt.users[verification.accepted]
    sightings, lacking = verification.witness.users_sightings, []
    for eye, anchor in verification.witness.anchors.items():
        iris = max(enrolled, key=lambda each: best_score(recognizer, anchor.view.template, enrolled[each]))
        own = [each for each in sightings if each.view.eye == eye and each.normal]
        vouched = [each.view for each in own if (each.score or 0) >= recognizer.threshold(_VOUCHED_FAR)]
        if any(_coverage(recognizer, view, enrolled[iris]) >= _COVERED for view in vouched):
            known = [*enrolled[iris], *learnt.get(iris, ())]
            coverages = [_coverage(recognizer, view, known) for view in vouched]
            if min(coverages) < _COVERED:
                lacking.append(replace(vouched[coverages.index(min(coverages))], eye=iris))
    return lacking


def _coverage(recognizer: Recognizer, view: View, known: Sequence[Template]) -> float:
    return best_score(recognizer, view.template, known) / recognizer.compare(view.template, view.template)


def newest(items: Sequence[tuple[Eye, _Item]]) -> list[tuple[Eye, _Item]]:
    """The last MOST_LEARNT of each eye, in order."""
    eyes = [eye for eye, _ in items]
    return [item for index, item in enumerate(items) if eyes[index:].count(item[0]) <= MOST_LEARNT]
