import csv
import time

import cv2
import numpy as np
import pytest

from edgeiris_capture.dataset import load_dataset
from edgeiris_capture.errors import InputError
from edgeiris_capture.images import read_image, write_png
from edgeiris_capture.replay import Replay, Selection
from edgeiris_capture.synthetic.recording import write_grid
from edgeiris_capture.synthetic.simulator import Grid

CLEAN = "path,subject,eye,gaze\n1/L/a.png,1,L,2\n1/R/a.png,1,R,3\n"


@pytest.fixture(scope="module")
def recording(tmp_path_factory):
    folder = tmp_path_factory.mktemp("grid")
    write_grid(folder, Grid(gaze=[1, 5], brightness=[1, 11], frames=2))
    return folder


def test_the_whole_grid_has_990_frames_a_subject():
    assert len(Grid(subjects=2)) == len(set(Grid(subjects=2))) == 1980


def test_a_frame_is_the_same_in_any_subset_and_new_at_another_wearing(recording, tmp_path):
    write_grid(tmp_path, Grid(wearings=[1, 2], gaze=[5], brightness=[11], frames=1, eyes=["right"]))
    again, later = (read_image(tmp_path / f"001/R/w{wearing}_g5_b11_1.png") for wearing in (1, 2))
    assert again.shape == (640, 640)
    assert np.array_equal(again, read_image(recording / "001/R/w1_g5_b11_1.png"))
    assert not np.array_equal(again, later)


def test_the_pupil_follows_the_brightness(recording):
    rows = list(csv.DictReader((recording / "manifest.csv").read_text().splitlines()))
    dark, bright = ([float(row["pupil_major"]) for row in rows if row["brightness"] == level] for level in ("1", "11"))
    assert np.mean(dark) > 1.3 * np.mean(bright)


def test_simulating_overwrites_nothing(recording):
    with pytest.raises(InputError, match="not empty"):
        write_grid(recording, Grid())


def test_replay_keeps_the_chosen_frames_with_the_eyes_interleaved(recording):
    played = list(Replay(recording, False, Selection(gaze=[5], brightness=[11])).labelled_frames())
    assert [frame.eye for _, frame in played] == ["left", "right"] * 2
    assert all("g5_b11" in sample.name for sample, _ in played)


def test_replay_at_the_recorded_rate_is_never_early(recording):
    started = time.monotonic_ns()
    assert all(time.monotonic_ns() - started >= frame.timestamp_ns for frame in Replay(recording).frames())


def test_replay_skips_and_counts_a_corrupt_frame(tmp_path, owner):
    for name in ("2.png", "10.png"):
        write_png(tmp_path / name, owner[0])
    (tmp_path / "3.png").write_bytes(b"nonsense")
    replay = Replay(tmp_path, paced=False)
    assert [sample.name for sample, _ in replay.labelled_frames()] == ["2.png", "10.png"]
    assert replay.corrupt_frames == 1


def test_a_video_plays_with_its_timestamps(tmp_path, owner):
    writer = cv2.VideoWriter(str(tmp_path / "é.AVI"), cv2.VideoWriter.fourcc(*"MJPG"), 25, (640, 640), False)
    for image in owner:
        writer.write(image)
    writer.release()
    frames = list(Replay(tmp_path / "é.AVI", paced=False).frames())
    assert [round(frame.timestamp_ns / 1e6) for frame in frames] == [0, 40, 80]
    assert np.abs(frames[1].image.astype(int) - owner[1]).mean() < 3


@pytest.mark.parametrize(
    "text",
    [
        "\ufeff" + CLEAN.replace(",", ";").replace("\n", "\r\n"),
        "My recordings\n\n" + CLEAN.replace(",", "\t") + "\t\t\t\n\n",
        " Path, SUBJECT ,Eye,Gaze\n1\\L\\a.png,001,left,2.0\n,,,\n./1/R/a.png,1,RIGHT,3\n",
    ],
)
def test_a_manifest_reads_the_same_however_it_was_saved(text, tmp_path):
    (tmp_path / "clean.csv").write_text(CLEAN)
    (tmp_path / "saved.csv").write_bytes(text.encode())
    assert load_dataset(tmp_path / "saved.csv") == load_dataset(tmp_path / "clean.csv")


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("path,eye\na.png,L\n", "subject"),
        (CLEAN + "b.png,1,both,1\n", "line 4: eye"),
        (CLEAN + "1/L/a.png,2,L,2\n", "twice"),
    ],
)
def test_an_ambiguous_manifest_names_the_cause(text, cause, tmp_path):
    (tmp_path / "manifest.csv").write_text(text)
    with pytest.raises(InputError, match=cause):
        load_dataset(tmp_path)


def test_a_pattern_gives_labels_and_counts_strays(recording):
    dataset = load_dataset(recording / "{subject}/{eye}/w1_g{gaze}_b11_{index}.png")
    assert (len(dataset.samples), dataset.stray_files) == (8, 9)
    assert {sample.gaze for sample in dataset.samples} == {1, 5}
