"""The state folder: one owner at a time, a private subfolder, and the keys."""

import fcntl
import os
import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey
from cryptography.hazmat.primitives.hashes import SHA256
from cryptography.hazmat.primitives.kdf.hkdf import HKDF

from edgeiris.service.protocol import ServiceError
from edgeiris_capture.private import create_private

PRIVATE_FOLDER = "private"
STORE_FILE, KEY_FILE = f"{PRIVATE_FOLDER}/store.db", f"{PRIVATE_FOLDER}/store.key"
CREDENTIAL = "store.key"
_KEY_BYTES = 32


@dataclass(frozen=True, slots=True)
class Keys:
    """All derived from one secret."""

    sealing: bytes = field(repr=False)
    signing: Ed25519PrivateKey = field(repr=False)
    curve: bytes = field(repr=False)

    @classmethod
    def derived_from(cls, secret: bytes) -> "Keys":
        sealing, signing, curve = (
            HKDF(SHA256(), _KEY_BYTES, None, b"edgeiris " + purpose).derive(secret)
            for purpose in (b"sealing", b"signing", b"curve")
        )
        return cls(sealing, Ed25519PrivateKey.from_private_bytes(signing), curve)


def folder_fault(state: Path) -> str | None:
    """Whoever can write to the folder can swap the sockets and the public key, and so forge an accept."""
    status = state.stat()
    if status.st_uid not in (os.geteuid(), 0):
        return f"{state} belongs to another user"
    if status.st_mode & 0o022:
        return f"{state} is writable by others; run chmod go-w on it"
    return None


@contextmanager
def own(state: Path) -> Iterator[None]:
    """Create the folder if need be, and hold its lock."""
    if not state.is_dir():
        state.mkdir(0o755, parents=True)
        state.chmod(0o755)  # whatever the umask; apps must reach their socket
    elif state.stat().st_uid == os.geteuid() and not state.stat().st_mode & 0o002:
        state.chmod(state.stat().st_mode & ~0o020)  # A umask of 002 is common.
    private = state / PRIVATE_FOLDER
    if fault := folder_fault(state):
        raise ServiceError("unsafe_state", fault)
    private.mkdir(0o700, exist_ok=True)
    lock = os.open(private, os.O_RDONLY)
    try:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise ServiceError("already_running", f"another daemon is already running on {state}") from None
        private.chmod(0o700)
        for path in private.iterdir():  # A restored backup may have lost its modes.
            if path.is_file() and not path.is_symlink():
                path.chmod(0o600)
        yield
    finally:
        os.close(lock)


def load_keys(state: Path, key_file: Path | None) -> Keys:
    """From the configured file, else a systemd credential, else the state folder, where a new store gets one."""
    credentials = os.environ.get("CREDENTIALS_DIRECTORY")
    if key_file is None and credentials and (Path(credentials) / CREDENTIAL).exists():
        key_file = Path(credentials) / CREDENTIAL
    elif key_file is not None and key_file.stat().st_mode & 0o077:
        raise ServiceError("unsafe_key", f"{key_file} is open to others; run chmod 600 on it")
    if key_file is None:
        key_file = state / KEY_FILE
        if not key_file.exists():
            if (state / STORE_FILE).exists():
                raise ServiceError("missing_key", f"the store's key is missing: {key_file}")
            write_whole(key_file, secrets.token_bytes(_KEY_BYTES), 0o600)
    if key_file.stat().st_size != _KEY_BYTES:
        raise ServiceError("wrong_key", f"the key in {key_file} must be exactly {_KEY_BYTES} bytes")
    return Keys.derived_from(key_file.read_bytes())


def write_whole(path: Path, data: bytes, mode: int) -> None:
    """After a crash or a power cut, the file is either whole or as it was."""
    if path.exists() and path.read_bytes() == data:
        return
    unfinished = path.with_suffix(".part")
    with create_private(unfinished) as file:
        file.write(data)
        file.flush()
        os.fchmod(file.fileno(), mode)
        os.fsync(file.fileno())
    unfinished.replace(path)
    folder = os.open(path.parent, os.O_RDONLY)
    try:
        os.fsync(folder)
    finally:
        os.close(folder)
