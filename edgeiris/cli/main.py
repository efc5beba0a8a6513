"""The `edgeiris` command. Each command imports what it needs when it runs, so that all start quickly."""

import sys
from concurrent.futures import BrokenExecutor

import click

from edgeiris.cli import bench, calibrating, camera, daemon, evaluating, images, replay, requests
from edgeiris.cli.output import BAD_CALL, printable
from edgeiris.service.protocol import ServiceError
from edgeiris_capture.errors import InputError

_INTERRUPTED = 130

app = click.Group(help="Iris recognition for VR headsets.", context_settings={"show_default": True})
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
    app.add_command(command)


def main() -> None:
    try:
        sys.exit(app.main(prog_name="edgeiris", standalone_mode=False) or 0)
    except click.ClickException as error:
        error.show()
        sys.exit(BAD_CALL)
    except click.Abort:  # Its own status would be 1, which means rejected.
        sys.exit(_INTERRUPTED)
    except (InputError, ServiceError, BrokenExecutor) as error:
        _fail(str(error))
    except OSError as error:
        _fail(f"{error.filename}: {error.strerror}" if error.filename else str(error))


def _fail(message: str) -> None:
    print(f"edgeiris: {printable(message)}", file=sys.stderr)
    sys.exit(BAD_CALL)
