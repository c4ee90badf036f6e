"""A run's SQLite file: the only state there is.

Reads come from a copy in memory, which `refresh` renews only when another process has written. That
keeps a waiting driver's poll down to one PRAGMA however large the run is.
"""

from __future__ import annotations

import json
import sqlite3
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from itertools import takewhile
from pathlib import Path
from typing import Any

from baton.base.errors import BatonError
from baton.base.stored import record
from baton.core.store.model import Attempt, Event, Task

FORMAT = 2

# Records are JSON objects, so a field added with a default needs no migration.
_SCHEMA = f"""
BEGIN;
CREATE TABLE store (key TEXT PRIMARY KEY, value TEXT NOT NULL);
CREATE TABLE tasks (id TEXT PRIMARY KEY, record TEXT NOT NULL);
CREATE TABLE attempts (task TEXT, number INTEGER, record TEXT NOT NULL, PRIMARY KEY (task, number));
CREATE TABLE events (at REAL NOT NULL, kind TEXT NOT NULL, data TEXT NOT NULL);
PRAGMA user_version = {FORMAT};
COMMIT;
"""


class DamagedLedger(BatonError):
    def __init__(self, path: Path, cause: object) -> None:
        super().__init__(
            f"the ledger {path} is damaged ({cause}). Restore it from a backup, or start a new run for "
            "the tasks that have no result; the result files are untouched."
        )
        self.folder = path.parent


class Ledger:
    def __init__(self, path: Path, connection: sqlite3.Connection) -> None:
        self.path = path
        self.store: dict[str, Any] = {}
        self.tasks: dict[str, Task] = {}
        self.attempts: dict[str, dict[int, Attempt]] = {}  # by task, then by number
        self.open: dict[tuple[str, int], Attempt] = {}  # the attempts that are not closed
        self.blocked: set[str] = set()  # the ids of the tasks in that state
        self.revision = 0  # grows with every change, ours or another process's
        self._saved: dict[str, int] = {}  # the revision at which each task was last saved, oldest first
        self._db = connection
        self._version: int | None = None
        if self._format() == 1:
            self._migrate()
        self.refresh()

    @classmethod
    def create(cls, path: Path) -> Ledger:
        connection = _connect(path)
        connection.executescript(_SCHEMA)
        return cls(path, connection)

    @classmethod
    def load(cls, path: Path) -> Ledger:
        if not path.is_file():
            raise DamagedLedger(path, "the file is missing")
        ledger = cls(path, _connect(path))
        if "created" not in ledger.store or not ledger.attempts.keys() <= ledger.tasks.keys():
            raise DamagedLedger(path, "records are missing")
        return ledger

    def copy(self) -> Ledger:
        """A copy in memory, to try changes on."""
        connection = sqlite3.connect(":memory:", isolation_level=None)
        self._db.backup(connection)
        return Ledger(self.path, connection)

    def close(self) -> None:
        self._db.close()

    def refresh(self) -> None:
        """Take in what other processes have written."""
        version = self._execute("PRAGMA data_version")[0][0]
        if version == self._version:
            return
        self._execute("SAVEPOINT reading")
        try:
            self._read()
        except (ValueError, TypeError, AttributeError) as error:
            raise DamagedLedger(self.path, "a record is unreadable") from error
        finally:
            if self._db.in_transaction:
                self._execute("RELEASE reading")
        self._version = version
        self.revision += 1
        self._saved = dict.fromkeys(self.tasks, self.revision)

    def _format(self) -> int:
        return int(self._execute("PRAGMA user_version")[0][0])

    def _migrate(self) -> None:
        from baton.core.store.migrate import from_format_1

        self._execute("BEGIN IMMEDIATE")
        try:
            if self._format() == 1:  # unless another process was first
                store = {
                    key: json.loads(value) for key, value in self._execute("SELECT key, value FROM store")
                }
                tasks, attempts = self._records("tasks"), self._records("attempts")
                from_format_1(store, tasks, attempts)
                for key, value in store.items():
                    self.put(key, value)
                for fields in tasks:
                    self.save_task(record(Task, fields))
                for fields in attempts:
                    self.save_attempt(record(Attempt, fields))
                self._execute(f"PRAGMA user_version = {FORMAT}")
            self._execute("COMMIT")
        except (ValueError, TypeError, AttributeError, KeyError) as error:
            raise DamagedLedger(self.path, "a record is unreadable") from error
        finally:
            self._db.rollback()

    def _records(self, table: str) -> list[dict[str, Any]]:
        return [json.loads(row) for (row,) in self._execute(f"SELECT record FROM {table} ORDER BY rowid")]

    def _read(self) -> None:
        found = self._format()
        if found > FORMAT:
            raise BatonError(f"{self.path} has format {found}, from a newer Baton. Update the skill.")
        if found < 1:
            raise DamagedLedger(self.path, "it has no format version")
        rows = self._execute("SELECT key, value FROM store")
        self.store.clear()  # in place, because transports hold on to it
        self.store.update((key, json.loads(value)) for key, value in rows)
        tasks = (
            record(Task, json.loads(row))
            for (row,) in self._execute("SELECT record FROM tasks ORDER BY rowid")
        )
        self.tasks = {task.id: task for task in tasks}
        self.blocked = {task.id for task in self.tasks.values() if task.state == "blocked"}
        self.attempts, self.open = {}, {}
        for (row,) in self._execute("SELECT record FROM attempts ORDER BY rowid"):
            self._index(record(Attempt, json.loads(row)))

    @contextmanager
    def transaction(self) -> Iterator[None]:
        """All of the block's changes, or none. An inner block is part of the outer one."""
        if self._db.in_transaction:
            yield
            return
        self._execute("BEGIN IMMEDIATE")
        try:
            self.refresh()
            yield
            self._execute("COMMIT")
        except BaseException:
            self._db.rollback()
            self._version = None
            self.refresh()
            raise

    def put(self, key: str, value: Any) -> None:
        self._write("REPLACE INTO store VALUES (?, ?)", key, json.dumps(value))
        self.store[key] = value

    __setitem__ = put

    def get(self, key: str, default: Any) -> Any:
        return self.store.get(key, default)

    def save_task(self, task: Task) -> None:
        self._write(
            "INSERT INTO tasks VALUES (?, ?) ON CONFLICT (id) DO UPDATE SET record = excluded.record",
            task.id,
            _dumped(task),
        )
        self.tasks[task.id] = task
        self.blocked.discard(task.id)
        self.blocked.update([task.id] if task.state == "blocked" else [])
        self._saved.pop(task.id, None)
        self._saved[task.id] = self.revision

    def move_after(self, first: str, names: Collection[str]) -> None:
        """Put these tasks straight after `first` in the order of the tasks."""
        order = [name for name in self.tasks if name not in names]
        at = order.index(first) + 1
        for name in (*names, *order[at:]):
            self._write("UPDATE tasks SET rowid = (SELECT max(rowid) + 1 FROM tasks) WHERE id = ?", name)
            self.tasks[name] = self.tasks.pop(name)

    def saved_since(self, revision: int) -> list[Task]:
        """The tasks that may have changed, so that a step need not go through all of a large run."""
        names = takewhile(lambda name: self._saved[name] > revision, reversed(self._saved))
        return [self.tasks[name] for name in names]

    def save_attempt(self, attempt: Attempt) -> None:
        self._write(
            "INSERT INTO attempts VALUES (?, ?, ?) "
            "ON CONFLICT (task, number) DO UPDATE SET record = excluded.record",
            attempt.task,
            attempt.number,
            _dumped(attempt),
        )
        self._index(attempt)

    def drop_attempt(self, attempt: Attempt) -> None:
        self._write("DELETE FROM attempts WHERE task = ? AND number = ?", attempt.task, attempt.number)
        del self.attempts[attempt.task][attempt.number]
        self.open.pop((attempt.task, attempt.number), None)

    def add_event(self, event: Event) -> None:
        self._write("INSERT INTO events VALUES (?, ?, ?)", event.at, event.kind, json.dumps(event.data))

    def events(self, *kinds: str) -> list[Event]:
        """The events of these kinds, or all of them, oldest first."""
        where = f"WHERE kind IN ({', '.join('?' * len(kinds))})" if kinds else ""
        rows = self._execute(f"SELECT at, kind, data FROM events {where} ORDER BY rowid", *kinds)
        return [Event(at, kind, json.loads(data)) for at, kind, data in rows]

    def _index(self, attempt: Attempt) -> None:
        self.attempts.setdefault(attempt.task, {})[attempt.number] = attempt
        if attempt.phase == "closed":
            self.open.pop((attempt.task, attempt.number), None)
        else:
            self.open[attempt.task, attempt.number] = attempt

    def _write(self, sql: str, *values: Any) -> None:
        self._execute(sql, *values)
        self.revision += 1

    def _execute(self, sql: str, *values: Any) -> list[Any]:
        try:
            return self._db.execute(sql, values).fetchall()
        except sqlite3.DatabaseError as error:
            if isinstance(error, sqlite3.OperationalError) and not str(error).startswith(_DAMAGE):
                raise  # a full disk or a denied write: the ledger itself is sound
            raise DamagedLedger(self.path, error) from None


_DAMAGE = ("no such", "Could not decode", "unsupported file format")


def _dumped(fields: Task | Attempt) -> str:
    """Fields at their defaults are left out, which keeps a large run quick to open."""
    defaults = fields._field_defaults
    given = fields._asdict().items()
    return json.dumps(
        {name: value for name, value in given if name not in defaults or value != defaults[name]}
    )


def _connect(path: Path) -> sqlite3.Connection:
    return sqlite3.connect(path, timeout=60, isolation_level=None)
