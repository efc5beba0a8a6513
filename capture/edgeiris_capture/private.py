"""Files that show irises or hold keys are for their owner alone."""

import os
import tempfile
from pathlib import Path
from typing import BinaryIO


def create_private(path: Path) -> BinaryIO:
    return open(path, "wb", opener=lambda name, flags: os.open(name, flags, 0o600))


def in_private_folder(name: str) -> Path:
    """A path in a new temporary folder."""
    return Path(tempfile.mkdtemp(prefix="edgeiris-")) / name
