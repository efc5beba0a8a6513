"""The replay page, in a real browser."""

import numpy as np
import pytest
from selenium.webdriver import Keys

from edgeiris.evaluation.replaying import replay_recording
from edgeiris.views import viewer
from edgeiris_capture.images import write_png
from edgeiris_capture.replay import Replay
from edgeiris_capture.synthetic.recording import write_grid
from edgeiris_capture.synthetic.simulator import Grid
from tests.mocks import wait_until

HOSTILE = "<img src=x onerror=document.body.remove()><!--<script>"
COLOURED = """
const canvas = document.getElementById(arguments[0]);
const { data } = canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height);
return data.filter((value, at) => at % 4 == 2 && value > data[at - 2] + 40).length;
"""


@pytest.fixture
def replayed(recognizer, browser, tmp_path, owner):
    """Opens the page of a recording, or of some images, against the owner."""

    def folder(name, images):
        (tmp_path / name).mkdir()
        for number, image in enumerate(images):
            write_png(tmp_path / name / f"{number}{HOSTILE}.png", image)
        return tmp_path / name

    def opened(played):
        page, enrolled = viewer.Viewer(recognizer, 1e-6), Replay(folder("owner", owner), paced=False)
        recording = Replay(folder("played", played) if isinstance(played, list) else played, paced=False)
        result = replay_recording(recognizer, recording, enrolled, 1e-6, page.add)
        (tmp_path / "page.html").write_text("".join(page.page(HOSTILE, result)))
        browser.get((tmp_path / "page.html").as_uri())
        wait_until(lambda: shown(browser))
        return browser

    yield opened
    assert not browser.get_log("browser")
    assert not browser.execute_script("return performance.getEntriesByType('resource')")


def shown(page):
    return page.execute_script("return document.body.dataset.shown")


def text(page, name):
    return page.find_element("id", name).text


def test_scrubbing_shows_each_frame_its_scores_and_what_agreed(replayed, owner_later):
    page = replayed([np.zeros((64, 64), np.uint8), *owner_later])
    assert page.find_element("tag name", "h1").text == f"accept: {HOSTILE}" and HOSTILE in text(page, "name")
    assert len(text(page, "scores").splitlines()) == 6 and text(page, "match").startswith("Score")
    assert page.execute_script(COLOURED, "probe") > 2000 and page.execute_script(COLOURED, "frame") > 100
    page.find_element("id", "refused").click()
    assert "no_eye" in text(page, "quality") and text(page, "name").startswith("1 of 4")
    page.find_element("tag name", "body").send_keys(Keys.ARROW_RIGHT)
    wait_until(lambda: shown(page) == "1")
    assert text(page, "quality") == "Usable" and not page.find_element("id", "map").is_displayed()


@pytest.mark.parametrize(
    ("who", "outcome", "cause"),
    [("stranger", "reject", "another person"), ("still", "reject", "still picture"), ("dark", "retry", "no_eye")],
)
def test_the_page_says_why(who, outcome, cause, replayed, owner, stranger):
    page = replayed({"stranger": [*stranger], "still": [owner[0]] * 3, "dark": [0 * owner[0]] * 3}[who])
    assert text(page, "outcome") == outcome and cause in text(page, "causes")


def test_the_grid_leads_to_its_frames_and_a_long_recording_keeps_fewer_pictures(replayed, tmp_path, monkeypatch):
    monkeypatch.setattr(viewer, "_MOST_PICTURE_BYTES", 300_000)
    monkeypatch.setattr(viewer, "_CHUNK", 7)
    write_grid(tmp_path / "grid", Grid(wearings=[2], gaze=[4, 5, 6], brightness=[2, 9], frames=3))
    page = replayed(tmp_path / "grid")
    cells = page.find_elements("css selector", "#grid button")
    cells[-1].click()
    assert len(cells) == 6 and "g6_b09" in text(page, "name")
    pictures = page.execute_script("return frames.map((frame, index) => !!pictureOf(index))")
    assert len(pictures) == 36 > sum(pictures) > 4
