"""Labelled images: a folder, a path pattern or a CSV manifest."""

import os
import posixpath
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from edgeiris_capture.errors import InputError
from edgeiris_capture.frame import Eye
from edgeiris_capture.images import IMAGE_SUFFIXES
from edgeiris_capture.scores import NORMAL_FROM
from edgeiris_capture.tables import Row, number, read_table

MANIFEST = "manifest.csv"
SCORE_COLUMNS = {score: f"{score}_score" for score in NORMAL_FROM}  # plain "gaze" is the gaze point
_FOLDER_PATTERN = "{subject}/{eye}/{name}"
_EYES: dict[str, Eye] = {"l": "left", "left": "left", "os": "left", "r": "right", "right": "right", "od": "right"}
_WHOLE_NUMBERS = ("gaze", "brightness", "index", "wearing", "timestamp_ns")
_FIELD_PATTERNS = {"eye": "|".join(_EYES), **dict.fromkeys(_WHOLE_NUMBERS, r"\d+")}


@dataclass(frozen=True, slots=True)
class Sample:
    name: str  # the path below the data set's root, with forward slashes
    subject: str = ""
    eye: Eye = "unknown"
    gaze: int | None = None
    brightness: int | None = None
    index: int | None = None
    wearing: int | None = None
    timestamp_ns: int | None = None
    split: str = ""
    scores: dict[str, float] | None = None  # the six quality scores, if a manifest gives them


@dataclass(frozen=True, slots=True)
class Dataset:
    root: Path
    samples: list[Sample]  # in natural order of their names
    stray_files: int = 0  # passed over


def load_dataset(location: Path) -> Dataset:
    """Every sample has a subject and an eye."""
    if not location.exists() and "{" in str(location):
        first = next(index for index, part in enumerate(location.parts) if "{" in part)
        return _match_files(Path(*location.parts[:first]), "/".join(location.parts[first:]))
    if location.is_dir() and not (location / MANIFEST).exists():
        return _match_files(location, _FOLDER_PATTERN)
    return _read_manifest(location / MANIFEST if location.is_dir() else location)


def load_recording(folder: Path) -> Dataset:
    """Every image below a folder. A manifest in it, or over its subject's or eye's folder, gives the labels."""
    folder = folder.resolve()
    for root in (folder, *folder.parents[:2]):
        if (root / MANIFEST).is_file():
            listed = _read_manifest(root / MANIFEST).samples
            if inside := [sample for sample in listed if (root / sample.name).is_relative_to(folder)]:
                return Dataset(root, inside)
    samples = []
    for name in filter(_is_image, _files(folder)):
        parent = (folder / name).parent
        eye = _EYES.get(parent.name.lower())
        samples.append(Sample(name, str(parent.parent if eye else parent), eye or "unknown"))
    return _dataset(folder, samples, 0, "no images")


def grid_name(subject: str, eye: Eye, gaze: int, brightness: int, index: int, wearing: int) -> str:
    """Where `simulate` and `record` put a frame."""
    return f"{subject}/{eye[0].upper()}/w{wearing}_g{gaze}_b{brightness:02}_{index}.png"


def natural_order(name: str) -> list[str | int]:
    """Sorts frame2 before frame10."""
    return [int(part) if index % 2 else part.lower() for index, part in enumerate(re.split(r"(\d+)", name))]


def clean_name(path: str) -> str:
    return posixpath.normpath(path.replace("\\", "/"))


def _files(root: Path) -> Iterator[str]:
    if not root.is_dir():
        raise InputError(f"{root}: no such folder")
    seen = set()
    for folder, subfolders, names in os.walk(root, followlinks=True):
        real = Path(folder).resolve()
        if real in seen:
            subfolders.clear()
            continue
        seen.add(real)
        prefix = Path(folder).relative_to(root).as_posix()
        yield from (name if prefix == "." else f"{prefix}/{name}" for name in names)


def _is_image(name: str) -> bool:
    hidden = any(part.startswith(".") or part == "__MACOSX" for part in name.split("/"))
    return not hidden and posixpath.splitext(name)[1].lower() in IMAGE_SUFFIXES


def _match_files(root: Path, pattern: str) -> Dataset:
    expression, fields = "", set()
    for index, part in enumerate(re.split(r"\{(\w+)\}", pattern, flags=re.ASCII)):
        if index % 2 == 0:
            expression += re.escape(part).replace(r"\*", "[^/]*")
        elif not part.isidentifier():
            raise InputError(f"{{{part}}} in the pattern is not a name")
        else:
            expression += f"(?P={part})" if part in fields else f"(?P<{part}>{_FIELD_PATTERNS.get(part, '[^/]+?')})"
            fields.add(part)
    if missing := {"subject", "eye"} - fields:
        raise InputError(f"the pattern has no {{{min(missing)}}}")
    names, matcher = list(_files(root)), re.compile(expression, re.IGNORECASE)
    matches = (matcher.fullmatch(name) for name in names if _is_image(name))
    samples = [_sample(match.string, match.groupdict(), match.string) for match in matches if match]
    return _dataset(root, samples, len(names) - len(samples), f"no images laid out as {pattern}")


def _read_manifest(path: Path) -> Dataset:
    if not path.is_file():
        raise InputError(f"{path}: no such file or folder")
    samples: dict[str, Sample] = {}
    for place, row in read_table(path, ("path", "subject", "eye")):
        if not row["path"] or not row["subject"]:
            raise InputError(f"{place}: the path or the subject is empty")
        # Spreadsheets drop leading zeros, and people vary their capitals.
        row["subject"] = re.sub(r"^0*(\d+?)([.,]0+)?$", r"\1", row["subject"]).casefold()
        sample = _sample(clean_name(row["path"]), row, place)
        if samples.setdefault(sample.name, sample) != sample:
            raise InputError(f"{place}: {sample.name} is listed twice, with different labels")
    return _dataset(path.parent, list(samples.values()), 0, f"{path.name} lists no images")


def _sample(name: str, row: Row, place: str) -> Sample:
    eye = _EYES.get(row["eye"].lower())
    if eye is None:
        raise InputError(f"{place}: eye must be left, right, L or R, not {row['eye']!r}")
    labels = [_whole_number(row.get(column), place, column) for column in _WHOLE_NUMBERS]
    gaze, brightness, index, wearing, timestamp_ns = labels
    scores = None
    if all(row.get(column) for column in SCORE_COLUMNS.values()):
        scores = {score: number(row[column], place, column) for score, column in SCORE_COLUMNS.items()}
        if not all(0 <= score <= 1 for score in scores.values()):
            raise InputError(f"{place}: quality scores must lie between 0 and 1")
    split = row.get("split", "").lower()
    return Sample(name, row["subject"], eye, gaze, brightness, index, wearing, timestamp_ns, split, scores)


def _whole_number(text: str | None, place: str, column: str) -> int | None:
    if not text:
        return None
    value = number(text, place, column)
    if not value.is_integer():
        raise InputError(f"{place}: {column} must be a whole number, not {text!r}")
    return int(value)


def _dataset(root: Path, samples: list[Sample], stray_files: int, if_empty: str) -> Dataset:
    if not samples:
        raise InputError(f"{root}: {if_empty}")
    return Dataset(root, sorted(samples, key=lambda sample: natural_order(sample.name)), stray_files)
