import subprocess

import pytest

from edgeiris import InputError

# It takes no operator, starts only with the option key = "open", and leaves a mark when it is given a graph.
DELEGATE = """
#include <stdio.h>
#include <string.h>
static int prepare(void *context, void *self) { return fclose(fopen(MARK, "w")); }
static void *delegate[16] = {0, prepare};
void *tflite_plugin_create_delegate(char **keys, char **values, int count, void *report) {
    return count == 1 && !strcmp(keys[0], "key") && !strcmp(values[0], "open") ? delegate : 0;
}
void tflite_plugin_destroy_delegate(void *self) {}
"""


def test_the_configuration_passes_a_delegate_and_its_options_through(programs, tmp_path, start, owner, owner_later):
    library, mark = tmp_path / "libmock.so", tmp_path / "prepared"
    build = [*programs("cc"), "-shared", "-fPIC", f'-DMARK="{mark}"', "-xc", "-", "-o", library]
    subprocess.run(build, input=DELEGATE.encode(), check=True)
    start(model={"provider": "CPUExecutionProvider"}).enroll("ada", owner)
    model = {"backend": "litert", "delegate": str(library)}
    with pytest.raises(InputError, match="delegate"):
        start(model=model | {"options": {"key": "shut"}})
    client = start(model=model | {"options": {"key": "open"}})
    assert mark.exists() and client.user_details()[0].state == "ready" and client.verify("ada", owner_later)
