import json
import os
import subprocess
import sys
from collections import Counter
from itertools import product
from pathlib import Path
from types import SimpleNamespace

import cv2
import msgspec
import numpy as np
import pytest

from edgeiris.cli.main import main
from edgeiris.service.protocol import Prompt
from edgeiris_capture.dataset import load_dataset
from edgeiris_capture.images import write_png


@pytest.fixture
def run(monkeypatch, capsys, tmp_path, owner, owner_later, stranger):
    """Runs the command line in a folder that holds owner/, later/ and stranger/."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    for name, images in (("owner", owner), ("later", owner_later), ("stranger", stranger)):
        (tmp_path / name).mkdir()
        for number, image in enumerate(images):
            write_png(tmp_path / name / f"{number}.png", image)
    write_png(tmp_path / "black.png", np.zeros((64, 64), np.uint8))

    def ran(line):
        monkeypatch.setattr(sys, "argv", ["edgeiris", *line.split(" ")])
        with pytest.raises(SystemExit) as exited:
            main()
        out, err = capsys.readouterr()
        return SimpleNamespace(
            status=exited.value.code, out=out, err=err, json=json.loads(out) if out[:1] == "{" else None
        )

    return ran


def test_the_demo_accepts_the_owner_rejects_a_stranger_and_leaves_nothing(tmp_path):
    environment = {key: value for key, value in os.environ.items() if not key.startswith(("ORT_", "XDG_"))}
    environment |= {"HOME": str(tmp_path), "TMPDIR": str(tmp_path)}
    command = [sys.executable, "-m", "edgeiris", "demo", "--json"]
    done = subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True, check=True)
    assert [step["outcome"] for step in json.loads(done.stdout)["steps"]] == ["enrolled", "accept", "reject"]
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("line", "needed"), [("--help", set()), ("users", set()), ("verify ada later/0.png", {"numpy", "PIL"})]
)
def test_a_client_imports_nothing_heavy(line, needed, run, start, state, owner):
    start().enroll("ada", owner)
    command = [sys.executable, "-X", "importtime", "-m", "edgeiris", *line.split()]
    done = subprocess.run(command, env=os.environ | {"EDGEIRIS_STATE": str(state)}, capture_output=True, check=True)
    heavy = {"numba", "cv2", "onnxruntime", "ai_edge_litert", "numpy", "PIL"}
    assert heavy & set(done.stderr.decode().split()) == needed


def test_compare_exits_by_its_verdict(run):
    match, other, refused = (
        run(f"compare --json owner/0.png {b}") for b in ("later/0.png", "stranger/0.png", "black.png")
    )
    assert (match.status, other.status, refused.status) == (0, 1, 3)
    assert match.json["score"] > match.json["threshold"] > other.json["score"] >= refused.json["score"] == 0
    assert match.json["a"]["usable"] and refused.json["b"]["reasons"] == ["no_eye"]
    assert "extrapolated" in run("compare owner/0.png later/0.png").out


def test_inspect_gives_six_scores_and_a_picture(run):
    result = run("inspect owner/0.png --json --picture seen.png")
    assert list(result.json["scores"]) == ["eyelid", "eyelash", "dilation", "gaze", "reflection", "blur"]
    left, top, right, bottom = map(round, result.json["box"])
    tinted = np.ptp(cv2.imread("seen.png")[:640], axis=2) > 10
    assert tinted[top - 2 : bottom + 2, left - 2 : right + 2].sum() > 0.95 * tinted.sum() > 5000


def test_replay_prints_each_frame_and_the_decision(run):
    accepted, rejected = run("replay later --enroll owner"), run("replay stranger --enroll owner --json")
    assert accepted.status == 0 and len(accepted.out.splitlines()) == 4 and "decision: accept" in accepted.out
    assert (rejected.status, rejected.json["outcome"], len(rejected.json["frames"])) == (1, "reject", 3)


def test_replay_writes_a_private_page_unless_told_not_to(run):
    page = Path(run("replay later --enroll owner --json").json["page"])
    assert page.stat().st_mode & 0o777 == 0o600 and "timeline" in page.read_text()
    assert run("replay later --enroll owner --no-page --json").json["page"] is None
    assert run("replay simulator --html seen.html --json").json["outcome"] == "accept" and Path("seen.html").exists()


def test_a_recorded_run_evaluates_and_a_broken_one_leaves_nothing(run):
    line = "record eyes --subject ada --gaze 4,5 --brightness 5,6 --frames 2"
    assert [run(f"{line} --source simulator --eye left --prompts shown --json").json["wearing"] for _ in "12"] == [1, 2]
    prompts = [msgspec.json.decode(each, type=Prompt) for each in Path("shown").read_bytes().splitlines()[:4]]
    assert [(each.point, each.brightness) for each in prompts] == [(4, 0.4), (4, 0.5), (5, 0.5), (5, 0.4)]
    before = sorted(Path("eyes").rglob("*"))
    assert "ended" in run(f"{line} --source owner --eye right").err and sorted(Path("eyes").rglob("*")) == before
    assert run(f"{line.replace('ada', 'bob')} --source simulator --json").json["frames"] == 16
    samples = load_dataset(Path("eyes")).samples
    assert Counter((each.gaze, each.brightness) for each in samples) == dict.fromkeys(product((4, 5), (5, 6)), 8)
    assert Path("eyes").stat().st_mode & 0o077 == 0
    rates = run("evaluate eyes --protocol any --json").json["protocols"]["any"]
    assert rates["genuine_pairs"] == 176 and rates["eer"] < 0.4


def test_simulated_frames_replay_and_evaluate(run):
    assert run("simulate eyes --gaze 4-5 --brightness 5,6 --frames 3 --json").json["frames"] == 24
    replayed = run("replay eyes --json")
    assert replayed.json["outcome"] == "accept" and len(replayed.json["frames"]) == 24
    rates = run("evaluate eyes --protocol all-pairs --json").json["protocols"]["all-pairs"]
    assert rates["genuine_pairs"] == 132 and 0 <= rates["frr_at_far"]["1e-3"] < 0.6
    assert "extrapolated" in run("evaluate eyes").out


def test_bench_times_each_stage(run):
    result = run("bench owner --runs 5 --seconds 0.2 --rate 2000 --plot times.png --json").json
    stages, costs = result["stages"], result["runtimes"]
    assert list(costs) == ["onnx", "litert"] and cv2.imread("times.png").std() > 20
    for cost in costs.values():
        stream = cost["stream"]
        assert stream["dropped"] + stream["reads"]["tracked"]["runs"] == stream["frames"] == 800
        assert cost["resident_mb"] > 50 and list(cost["cold_ms"]) == ["import_and_load", "warm_up", "first_frame"]
    assert list(stages) == ["locate", "gate", "encode", "frame_to_template", "compare"]
    assert all(0 < stage["p50_ms"] <= stage["p99_ms"] and stage["runs"] == 5 for stage in stages.values())


def test_doctor_exits_by_its_verdict(run):
    good = run("doctor owner --json --picture seen.png")
    assert (good.status, good.json["verdict"]) == (0, "usable") and cv2.imread("seen.png") is not None
    assert run("doctor black.png --picture seen.png").status == 1


def test_a_users_life_through_the_daemon(run, start):
    start()
    lines = [
        "enroll ada owner",
        "verify ada later",
        "identify later",
        "verify ada black.png",
        *["verify ada stranger"] * 6,
    ]
    lines += ["users", "unlock ada", "verify ada later/0.png later/1.png", "status", "remove ada", "verify ada later"]
    assert [run(f"{line} --state state").status for line in lines] == [0, 0, 0, 3, 1, 1, 1, 1, 1, 4, 0, 0, 0, 0, 0, 2]
    assert run("users --state state --json").json == {"users": []}


@pytest.mark.parametrize(
    "line",
    [
        *(
            f"{command} {path}"
            for command in ("inspect", "replay", "evaluate", "bench", "doctor", "calibrate", "compare black.png")
            for path in ("missing", "empty.png", "text.mp4", "tiny.png", "hollow", "new\nline")
        ),
        "inspect owner/0.png --picture missing/seen.png",
        "inspect owner/0.png --picture owner/0.png",
        "compare black.png black.png --far 2",
        "replay owner --gaze 5",
        "replay owner --html owner/0.png",
        "bench owner --plot times.txt",
        "compare black.png black.png --backend cuda",
        "record owner --subject ada --source simulator",
        "record new --subject ../ada --source simulator",
        "record new --subject ada --source owner",
        "record new --subject ada",
        "serve --state state --source push --presence",
        "simulate owner",
        "simulate new --gaze 12",
        "simulate new --gaze middle",
        "users --state missing",
        "serve --state black.png --source push",
        "serve --state state --source replay:missing",
        "serve --state state --source push --far 0.9",
        "serve --state state --config missing.toml",
        "serve --source push",
    ],
)
def test_bad_input_gets_one_line_and_status_2(line, run, tmp_path, monkeypatch):
    monkeypatch.setattr("signal.signal", lambda *_: None)
    (tmp_path / "empty.png").touch()
    (tmp_path / "text.mp4").write_text("no video")
    (tmp_path / "hollow").mkdir()
    write_png(tmp_path / "tiny.png", np.zeros((1, 1), np.uint8))
    result = run(line)
    assert (result.status, result.out, result.err.count("\n")) == (2, "", 1)


def test_the_daemon_loads_what_calibrate_writes(run, start, monkeypatch, recognizer):
    monkeypatch.setattr("edgeiris.evaluation.calibrate._LEAST_PAIRS", 100)
    monkeypatch.setattr("edgeiris.evaluation.calibrate._LEAST_ABOVE", 0.1)
    run("simulate eyes --subjects 4 --gaze 5 --brightness 4-6 --frames 2 --eye left")
    fitted = run("calibrate eyes --out camera.json --json").json
    assert fitted["fars"][-1] == 1e-3 and fitted["tail_per_decade"] >= recognizer.thresholds.tail_per_decade
    assert start(far=1e-4, model={"calibration": Path("camera.json")}).status().far_extrapolated
    assert not start(far=1e-4).status().far_extrapolated
