"""Commands that ask a running daemon."""

import sys
from collections.abc import Sequence
from functools import partial
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Literal

import click

from edgeiris.cli.options import json_option, state_option
from edgeiris.cli.output import EXIT_STATUS, progress, report
from edgeiris.service.protocol import MAX_PUSHED_FRAMES, Decision, Hint, Prompt, check_pushed_size

if TYPE_CHECKING:
    from edgeiris.service.client import Client
    from edgeiris_capture.arrays import Grey
    from edgeiris_capture.frame import Eye

user_argument = click.argument("user")
images_argument = click.argument("images", type=Path, nargs=-1)
context_option = click.option("--context", default="", help="Text to sign with the decision.")
timeout_option = click.option("--timeout-ms", type=int, help="The attempt's deadline, in place of the daemon's.")
liveness_option = click.option(
    "--liveness", is_flag=True, help="Add the challenge. Its targets are printed, not drawn."
)


@click.command()
@user_argument
@state_option
@images_argument
@click.option("--eye", type=click.Choice(["left", "right"]), help="Enrol only this eye.")
@json_option
def enroll(user: str, state: Path, images: Sequence[Path], eye: Literal["left", "right"] | None, as_json: bool) -> None:
    """Enrol a user, or replace their enrolment.

    IMAGES are files, folders or videos, for a daemon whose source is push.
    """
    enrolled = _client(state).enroll(user, _frames(images), eye=eye, on_progress=show_progress)
    views = ", ".join(f"{count} views of the {eye} eye" for eye, count in enrolled.views.items())
    result = {"user": enrolled.user, "enrolment_id": enrolled.enrolment_id, "views": enrolled.views}
    report(as_json, result, f"enrolled {enrolled.user}: {views.replace('the unknown', 'one')}")


@click.command()
@user_argument
@state_option
@images_argument
@context_option
@timeout_option
@liveness_option
@json_option
def verify(
    user: str, state: Path, images: Sequence[Path], context: str, timeout_ms: int | None, liveness: bool, as_json: bool
) -> None:
    """Is this the user? Exit status: 0 accept, 1 reject, 3 retry, 4 locked.

    IMAGES are files, folders or videos, for a daemon whose source is push.
    """
    verify = partial(_client(state).verify, context=context, timeout_ms=timeout_ms, on_progress=show_progress)
    _conclude(as_json, verify(user, _frames(images), liveness))


@click.command()
@state_option
@images_argument
@context_option
@timeout_option
@liveness_option
@json_option
def identify(
    state: Path, images: Sequence[Path], context: str, timeout_ms: int | None, liveness: bool, as_json: bool
) -> None:
    """Which user is this? Exit status as for verify.

    IMAGES are files, folders or videos, for a daemon whose source is push.
    """
    identify = partial(_client(state).identify, context=context, timeout_ms=timeout_ms, on_progress=show_progress)
    _conclude(as_json, identify(_frames(images), liveness))


@click.command()
@state_option
@context_option
@json_option
def wearer(state: Path, context: str, as_json: bool) -> None:
    """Who is wearing the headset? Needs presence. Exit status as for verify."""
    _conclude(as_json, _client(state).wearer(context=context))


@click.command()
@click.argument("position", type=click.Choice(["on", "off"]))
@state_option
@json_option
def headset(position: Literal["on", "off"], state: Path, as_json: bool) -> None:
    """Pass on what the platform's sensor says. While the headset is off, presence reads no frames."""
    _client(state).headset(position == "on")
    report(as_json, {"worn": position == "on"}, f"the headset is {position}")


@click.command()
@state_option
@json_option
def users(state: Path, as_json: bool) -> None:
    """List the enrolled users."""
    entries = _client(state).user_details()
    lines = [
        f"{user.name}  {user.state}  {sum(user.views.values())} views  {user.failures} failures{_wait(user.wait_ms)}"
        + (f"  {sum(user.learnt.values())} learnt" if user.learnt else "")
        for user in entries
    ]
    report(as_json, {"users": entries}, *lines or ["nobody is enrolled"])


@click.command()
@user_argument
@state_option
@json_option
def remove(user: str, state: Path, as_json: bool) -> None:
    """Erase a user's enrolment."""
    _client(state).remove(user)
    report(as_json, {"removed": user}, f"removed {user}")


@click.command()
@user_argument
@state_option
@json_option
def reset(user: str, state: Path, as_json: bool) -> None:
    """Forget the views that were learnt since a user's enrolment."""
    _client(state).reset(user)
    report(as_json, {"reset": user}, f"reset {user}")


@click.command()
@state_option
@click.argument("user", required=False)
@json_option
def unlock(state: Path, user: str | None, as_json: bool) -> None:
    """Clear failed attempts, and end any wait.

    USER is the user's name; by default, everybody.
    """
    _client(state).unlock(user)
    report(as_json, {"unlocked": user}, f"unlocked {user or 'everybody'}")


@click.command()
@state_option
@json_option
def status(state: Path, as_json: bool) -> None:
    """Show the daemon's source, model and load."""
    health = _client(state).status()
    fields = {name: getattr(health, name) for name in health.__struct_fields__ if name != "id"}
    report(as_json, fields, *(f"{name}: {value}" for name, value in fields.items()))


def _client(state: Path) -> "Client":
    from edgeiris.service.client import Client

    return Client(state)


def _frames(paths: Sequence[Path]) -> "dict[Eye, list[Grey]] | None":
    if not paths:
        return None
    from edgeiris_capture.replay import Replay

    frames: dict[Eye, list[Grey]] = {}
    every = (frame for path in paths for frame in Replay(path, paced=False).frames())
    size = 0
    for count, frame in enumerate(islice(every, MAX_PUSHED_FRAMES + 1), start=1):
        size += frame.image.size
        check_pushed_size(count, size)
        frames.setdefault(frame.eye, []).append(frame.image)
    return frames


def show_progress(message: Prompt | Hint) -> None:
    if isinstance(message, Prompt):
        angles = f"{message.right_degrees:+g} degrees right, {message.up_degrees:+g} up"
        place = f"point {message.point}" if message.point else angles
        progress(f"{message.progress:4.0%}  look at {place}, brightness {message.brightness:.0%}")
    elif message.text:
        progress(message.text)


def _wait(wait_ms: int) -> str:
    return f"  wait {-(-wait_ms // 1000)} s" if wait_ms else ""


def _conclude(as_json: bool, decision: Decision) -> None:
    words = " ".join(filter(None, (decision.outcome, decision.user, decision.reason and f"({decision.reason})")))
    report(as_json, decision, words + _wait(decision.wait_ms))
    sys.exit(EXIT_STATUS[decision.outcome])
