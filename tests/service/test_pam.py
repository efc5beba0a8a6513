"""The recipe in deploy/, through pamtester. pam_wrapper keeps it away from the system's services and passwords."""

import os
import subprocess
import sys
from pathlib import Path

from tests.mocks import Scripted

DEPLOY = Path(__file__).parents[2] / "deploy"


def test_the_iris_logs_in_and_everything_else_falls_back_to_the_password(
    programs, start, state, tmp_path, owner, stranger
):
    (pamtester,), (matrix,) = programs("pamtester"), Path("/usr/lib").glob("*/pam_wrapper/pam_matrix.so")
    (tmp_path / "passwords").write_text("ada:secret:edgeiris\n--help:secret:edgeiris\n")
    service = (DEPLOY / "edgeiris.pam").read_text()
    for shipped, here in {
        "/usr/local/libexec": DEPLOY,
        "/opt/edgeiris/bin": Path(sys.executable).parent,
        "/var/lib/edgeiris": state,
        "pam_unix.so": f"{matrix} passdb={tmp_path / 'passwords'}",
    }.items():
        service = service.replace(shipped, str(here))
    (tmp_path / "services").mkdir()
    (tmp_path / "services" / "edgeiris").write_text(service)
    wrapper = {"LD_PRELOAD": "libpam_wrapper.so", "PAM_WRAPPER": "1", "PAM_WRAPPER_SERVICE_DIR": tmp_path / "services"}

    def logs_in(password="wrong", user="ada", *options):
        command = [pamtester, *options, "--", "edgeiris", user, "authenticate"]
        return not subprocess.run(command, input=f"{password}\n", text=True, env=os.environ | wrapper).returncode

    start().enroll("ada", owner)
    camera = Scripted(owner)
    start(rig=camera.rig)
    assert logs_in()
    assert not logs_in("wrong", "--help") and not logs_in("wrong", "ada", "-I", "rhost=elsewhere")
    camera.images = stranger
    assert not logs_in() and logs_in("secret")
    start.stop()
    assert not logs_in() and logs_in("secret")
