"""Enrolments and failure counts in SQLite. docs/store.md gives the format."""

import secrets
import sqlite3
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from itertools import chain
from pathlib import Path
from typing import Any, NamedTuple

import msgspec
from cryptography.exceptions import InvalidTag

from edgeiris.sealing import seal, unseal
from edgeiris.service.protocol import ServiceError
from edgeiris_capture.frame import Eye

_FIRST_FORMAT = (
    "CREATE TABLE key_check (sealed BLOB NOT NULL)",
    "CREATE TABLE regions (user TEXT PRIMARY KEY, enrolment_id TEXT NOT NULL, sealed BLOB NOT NULL)",
    "CREATE TABLE templates (user TEXT PRIMARY KEY REFERENCES regions ON DELETE CASCADE, sealed BLOB NOT NULL)",
    "CREATE TABLE failures (user TEXT PRIMARY KEY REFERENCES regions ON DELETE CASCADE,"
    " count INTEGER NOT NULL, waiting INTEGER NOT NULL)",
)
_SECOND_FORMAT = (
    "CREATE TABLE learnt (user TEXT PRIMARY KEY REFERENCES regions ON DELETE CASCADE,"
    " regions BLOB NOT NULL, templates BLOB NOT NULL)",
)
_MIGRATIONS = (_FIRST_FORMAT, _SECOND_FORMAT)  # each from the format before
FORMAT = len(_MIGRATIONS)

Items = Sequence[tuple[Eye, bytes]]  # one for each view: a region as PNG, or a template


class Failures(NamedTuple):
    total: int = 0
    waiting: bool = False  # a wait has begun and has not been served


class DamagedRowError(Exception):
    pass


@contextmanager
def _named_faults() -> Iterator[None]:
    try:
        yield
    except sqlite3.Error as error:
        if getattr(error, "sqlite_errorname", "") in ("SQLITE_FULL", "SQLITE_IOERR_SHMSIZE"):
            raise ServiceError("disk_full", "the store's disk is full; nothing was changed") from error
        raise ServiceError("store_failed", f"the store cannot be used: {error}") from error


class Store:
    """For one thread at a time. Every change is one transaction, on disk before its method returns."""

    def __init__(self, path: Path, key: bytes) -> None:
        self._key = key
        if not path.exists():
            path.touch(0o600)
        with _named_faults():
            self._db = sqlite3.connect(path, timeout=0.5, isolation_level=None, check_same_thread=False)
            self._db.text_factory = lambda text: text.decode(errors="replace")
            try:
                self._open(path)
            except BaseException:
                self._db.close()
                raise

    def _open(self, path: Path) -> None:
        # Nothing is written until the format and the key are known to be right.
        (found,) = self._db.execute("PRAGMA user_version").fetchone()
        if found > FORMAT:
            raise ServiceError(
                "newer_format", f"{path} has format {found}, newer than this release's {FORMAT}; upgrade edgeiris"
            )
        if found:
            try:
                self._unseal(self._db.execute("SELECT sealed FROM key_check").fetchone(), "key_check")
            except DamagedRowError:
                raise ServiceError("wrong_key", f"wrong key: {path} was sealed with another") from None
        elif self._db.execute("SELECT 1 FROM sqlite_master").fetchone():
            raise ServiceError("store_failed", f"{path} is not an edgeiris store")
        for pragma in ("journal_mode = WAL", "synchronous = FULL", "secure_delete = ON", "foreign_keys = ON"):
            self._db.execute(f"PRAGMA {pragma}")
        if found < FORMAT:
            with self._transaction():
                for statement in (*chain(*_MIGRATIONS[found:]), f"PRAGMA user_version = {FORMAT}"):
                    self._db.execute(statement)
                if not found:
                    self._db.execute("INSERT INTO key_check VALUES (?)", [self._seal([], "key_check")])
        self._erase_old_pages()  # A crash may have cut a removal short.

    def close(self) -> None:
        self._db.close()

    def users(self) -> list[str]:
        with _named_faults():
            return [str(user) for (user,) in self._db.execute("SELECT user FROM regions ORDER BY user")]

    def read(self, user: str) -> tuple[str, Items, Items]:
        """Enrolment id, regions and templates. Damaged templates read as none, since regions can remake them."""
        try:
            query = "SELECT sealed, enrolment_id FROM regions WHERE user = ?"
            row = self._db.execute(query, [user]).fetchone() or (None, "")
            enrolment_id = str(row[1])
            regions = self._unseal(row, "regions", user, enrolment_id)
        except sqlite3.DatabaseError as error:
            raise DamagedRowError from error
        try:
            row = self._db.execute("SELECT sealed FROM templates WHERE user = ?", [user]).fetchone()
            return enrolment_id, regions, self._unseal(row, "templates", user, enrolment_id)
        except (DamagedRowError, sqlite3.DatabaseError):
            return enrolment_id, regions, []

    def enrol(self, user: str, regions: Items, templates: Items) -> str:
        """Replaces any earlier enrolment and what it learnt, and keeps its failure count. Returns the new id."""
        enrolment_id = secrets.token_hex(16)
        with self._transaction():
            self._db.execute(
                "INSERT INTO regions VALUES (?1, ?2, ?3)"
                " ON CONFLICT (user) DO UPDATE SET enrolment_id = ?2, sealed = ?3",
                (user, enrolment_id, self._seal(regions, "regions", user, enrolment_id)),
            )
            self._put_templates(user, enrolment_id, templates)
            self._db.execute("DELETE FROM learnt WHERE user = ?", [user])
        self._erase_old_pages()
        return enrolment_id

    def replace_templates(self, user: str, enrolment_id: str, templates: Items) -> None:
        with self._transaction():
            self._put_templates(user, enrolment_id, templates)

    def read_learnt(self, user: str, enrolment_id: str) -> tuple[Items, Items]:
        """Regions and templates. Damaged ones read as none, since the enrolment works without them."""
        try:
            row = self._db.execute("SELECT regions, templates FROM learnt WHERE user = ?", [user]).fetchone()
            regions = self._unseal(row, "learnt regions", user, enrolment_id)
            return regions, self._unseal(row[1:], "learnt templates", user, enrolment_id)
        except (DamagedRowError, sqlite3.DatabaseError):
            return [], []

    def replace_learnt(self, user: str, enrolment_id: str, regions: Items, templates: Items) -> None:
        sealed_regions = self._seal(regions, "learnt regions", user, enrolment_id)
        sealed_templates = self._seal(templates, "learnt templates", user, enrolment_id)
        with self._transaction():
            self._db.execute("REPLACE INTO learnt VALUES (?, ?, ?)", (user, sealed_regions, sealed_templates))
        self._erase_old_pages()

    def remove(self, user: str) -> None:
        with self._transaction():
            self._db.execute("DELETE FROM regions WHERE user = ?", [user])
        self._erase_old_pages()

    def failures(self) -> dict[str, Failures | None]:
        """None where the row is damaged."""
        with _named_faults():
            rows = self._db.execute("SELECT user, count, waiting FROM failures").fetchall()
        return {
            user: Failures(count, bool(waiting)) if isinstance(count, int) and count >= 0 else None
            for user, count, waiting in rows
        }

    def set_failures(self, changes: Mapping[str, Failures]) -> None:
        rows: Iterable[tuple[str, int, bool]] = ((user, *failures) for user, failures in changes.items())
        with self._transaction():
            self._db.executemany("REPLACE INTO failures SELECT user, ?2, ?3 FROM regions WHERE user = ?1", rows)

    def _put_templates(self, user: str, enrolment_id: str, templates: Items) -> None:
        sealed = self._seal(templates, "templates", user, enrolment_id)
        self._db.execute("REPLACE INTO templates VALUES (?, ?)", (user, sealed))

    @contextmanager
    def _transaction(self) -> Iterator[None]:
        with _named_faults(), self._db:
            self._db.execute("BEGIN IMMEDIATE")
            yield

    def _erase_old_pages(self) -> None:
        """Until a checkpoint, what was deleted lives on in the database file or in its log."""
        try:
            busy = self._db.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()[0]
        except sqlite3.Error:
            busy = True
        self._erasure_pending = bool(busy)

    def finish_erasing(self) -> bool:
        """Try again if a reader or a full disk held the checkpoint up. Returns whether all is erased."""
        if self._erasure_pending:
            self._erase_old_pages()
        return not self._erasure_pending

    def _seal(self, items: Items, *place: str) -> bytes:
        """`place` is authenticated, so that no row can be passed off as another user's."""
        return seal(self._key, msgspec.msgpack.encode(items), "\0".join(place).encode())

    def _unseal(self, row: Sequence[Any] | None, *place: str) -> Items:
        try:
            data = unseal(self._key, row[0] if row else b"", "\0".join(place).encode())
        except (InvalidTag, TypeError, ValueError) as error:
            raise DamagedRowError from error
        items: Items = msgspec.msgpack.decode(data, type=list[tuple[Eye, bytes]])
        return items
