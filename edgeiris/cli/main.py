"""The `edgeiris` command. Each command imports what it needs when it runs, so that all start quickly."""

import sys
from concurrent.futures import BrokenExecutor

import typer

from edgeiris.cli import bench, calibrating, camera, daemon, evaluating, images, replay, requests
from edgeiris.cli.output import BAD_CALL, printable
from edgeiris.service.protocol import ServiceError
from edgeiris_capture.errors import InputError

app = typer.Typer(
    help="Iris recognition for VR headsets.",
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
for command in (
    daemon.demo,
    images.simulate,
    replay.replay,
    images.inspect,
    images.compare,
    daemon.serve,
    requests.enroll,
    requests.verify,
    requests.identify,
    requests.wearer,
    requests.headset,
    requests.users,
    requests.remove,
    requests.reset,
    requests.unlock,
    requests.status,
    camera.doctor,
    camera.record,
    evaluating.evaluate,
    calibrating.calibrate,
    bench.bench,
):
    app.command()(command)


def main() -> None:
    try:
        app(prog_name="edgeiris")
    except (InputError, ServiceError, BrokenExecutor) as error:
        _fail(str(error))
    except OSError as error:
        _fail(f"{error.filename}: {error.strerror}" if error.filename else str(error))


def _fail(message: str) -> None:
    print(f"edgeiris: {printable(message)}", file=sys.stderr)
    sys.exit(BAD_CALL)
