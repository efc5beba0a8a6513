"""The manual's examples, as they are written."""

import re
import shlex
import subprocess
import sys
from pathlib import Path

import click
import pytest

from benchmarks.harness import Daemon
from edgeiris.cli.main import app
from tests.mocks import Scripted, wait_until

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


def blocks(language, pages=PAGES):
    return [block for page in pages for block in re.findall(rf"```{language}\n(.*?)```", page.read_text(), re.DOTALL)]


def commands(pages=PAGES):
    lines = (line for block in blocks("sh", pages) for line in block.splitlines() if line.startswith("edgeiris "))
    return [shlex.split(line, comments=True)[1:] for line in lines]


@pytest.mark.parametrize("example", blocks("python"), ids=lambda text: text.splitlines()[-1].strip()[:30])
def test_each_python_example_runs(example, start, owner, owner_later, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    start().enroll("ada", owner)
    if "liveness=True" in example:
        start("simulator")
    elif ".wearer(" in example:
        wait_until(start(None, Scripted(owner, real_time=True).rig, presence=True).wearer)
    else:
        start(rig=Scripted(owner).rig)
    exec(example, {"first_frame": owner[0], "second_frame": owner_later[0]})
    assert re.search("welcome|True|right", capsys.readouterr().out)


def test_each_command_line_parses():
    for name, *words in commands():
        context = app.commands[name].make_context(name, [word for word in words if word != "&"])
        assert isinstance(context, click.Context) and not context.args


def test_the_readmes_commands_run(tmp_path):
    serve, *rest = (words for words in commands(PAGES[:1]) if words[0] != "doctor")
    assert serve[:3] == ["serve", "--state", "state"]
    with Daemon(tmp_path / "state", *serve[3:-1]):
        for words in rest:
            subprocess.run([sys.executable, "-m", "edgeiris", *words], cwd=tmp_path, check=True, timeout=120)


def test_each_link_leads_somewhere():
    for page in [*PAGES, ROOT / "CHANGELOG.md", ROOT / "models/MODEL_CARD.md"]:
        for path, heading in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
            target = page.parent / path if path else page
            assert target.exists(), (page.name, path)
            if heading:
                titles = re.findall(r"^#+ (.*)", target.read_text(), re.MULTILINE)
                assert heading in [re.sub(r"[^\w -]", "", each).lower().replace(" ", "-") for each in titles], page.name
