import os
import shutil
import threading
from contextlib import ExitStack
from pathlib import Path

import pytest
from hypothesis import settings

from benchmarks.harness import open_eye_frames
from edgeiris import Client, Recognizer
from edgeiris.service.config import load_config
from edgeiris.service.daemon import serving

settings.register_profile("quick", max_examples=40, deadline=None, derandomize=True, database=None)
settings.load_profile("quick")
os.environ.pop("EDGEIRIS_STATE", None)


@pytest.fixture(scope="session", autouse=True)
def private_cache(tmp_path_factory):
    os.environ["XDG_CACHE_HOME"] = str(tmp_path_factory.mktemp("cache"))


@pytest.fixture(scope="session")
def recognizer():
    return Recognizer()


@pytest.fixture(scope="session")
def owner():
    return open_eye_frames(1)


@pytest.fixture(scope="session")
def owner_later():
    return open_eye_frames(1, wearing=2)


@pytest.fixture(scope="session")
def stranger():
    return open_eye_frames(2)


@pytest.fixture(scope="session")
def real_data():
    folder = Path(os.environ.get("EDGEIRIS_DATA", Path(__file__).parents[2] / "shared" / "data"))
    if not (folder / "iitd").is_dir():
        pytest.skip("needs real eye images: set EDGEIRIS_DATA")
    return folder


@pytest.fixture(scope="session")
def programs():
    """Gives the paths of system programs, and skips the test where one is missing."""

    def found(*names):
        paths = [shutil.which(name) for name in names]
        if not all(paths) and not os.environ.get("EDGEIRIS_REQUIRE_TOOLS"):
            pytest.skip(f"needs {' and '.join(names)}")
        return paths

    return found


@pytest.fixture
def browser(programs):
    from selenium import webdriver

    options = webdriver.ChromeOptions()
    options.binary_location, driver = programs("chromium", "chromedriver")
    flags = [
        "headless",
        "disable-gpu",
        "disable-background-networking",
        "disable-component-update",
        "disable-dev-shm-usage",
    ]
    for flag in flags + ["window-size=1280,1000"] + ["no-sandbox"] * (os.geteuid() == 0):
        options.add_argument(f"--{flag}")
    with webdriver.Chrome(options, webdriver.ChromeService(driver)) as browser:
        yield browser


@pytest.fixture
def state(tmp_path):
    return tmp_path / "state"


@pytest.fixture
def start(state):
    """Starts a daemon on `state` in this process, after stopping the last one, and returns a client."""
    with ExitStack() as stack:

        def started(source="push", rig=None, folder=state, **settings):
            stack.close()
            stack.enter_context(serving(load_config(None, state=folder, source=source, **settings), rig))
            return Client(folder)

        started.stop = stack.close
        yield started


@pytest.fixture
def background():
    """Runs work(stop) on a thread until the test ends."""
    stop, threads = threading.Event(), []

    def run(work):
        threads.append(threading.Thread(target=work, args=[stop]))
        threads[-1].start()

    yield run
    stop.set()
    for thread in threads:
        thread.join()
