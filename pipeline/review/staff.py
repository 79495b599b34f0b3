"""Who may sign in, their sessions, the application's settings, and a log of what administrators did."""

import hashlib
import re
import secrets
import sqlite3
import time
from functools import cache
from pathlib import Path
from typing import Literal, NamedTuple, get_args

from werkzeug.security import check_password_hash, generate_password_hash

from ...schemas.errors import UsageError
from .database import Database

Role = Literal["reviewer", "administrator"]
ROLES: tuple[Role, ...] = get_args(Role)
SHORTEST_PASSWORD, LONGEST_PASSWORD = 12, 256
ATTEMPTS, LOCK_SECONDS = 5, 300
SESSION_SECONDS = 12 * 3600

SCHEMA = """
CREATE TABLE IF NOT EXISTS users (
    name TEXT PRIMARY KEY COLLATE NOCASE, role TEXT NOT NULL, password_hash TEXT NOT NULL,
    active INTEGER NOT NULL DEFAULT 1, attempts INTEGER NOT NULL DEFAULT 0, attempted_at REAL NOT NULL DEFAULT 0
);
CREATE TABLE IF NOT EXISTS sessions (token_hash TEXT PRIMARY KEY, name TEXT COLLATE NOCASE, ends REAL NOT NULL);
CREATE TABLE IF NOT EXISTS settings (name TEXT PRIMARY KEY, value TEXT);
CREATE TABLE IF NOT EXISTS events (at TEXT NOT NULL DEFAULT CURRENT_TIMESTAMP, actor TEXT NOT NULL, what TEXT NOT NULL)
"""


class User(NamedTuple):
    name: str
    role: Role
    active: bool = True

    @property
    def is_administrator(self) -> bool:
        return self.role == "administrator"


class Staff:
    """Users are disabled and never deleted, so that a name in `reviews` means one person for good."""

    def __init__(self, state: Path) -> None:
        self._database = Database(state / "staff.sqlite", SCHEMA)

    def users(self) -> list[User]:
        with self._database.reading() as connection:
            return [User(*row) for row in connection.execute("SELECT name, role, active FROM users ORDER BY name")]

    def add(self, name: str, password: str, role: str, by: str) -> None:
        if not re.fullmatch(r"[A-Za-z0-9][A-Za-z0-9._@-]{0,63}", name):
            raise UsageError("A user name has up to 64 letters (A to Z), digits and . _ @ -, and no spaces.")
        values = (name, _known(role), _hashed(password))
        with self._database.writing() as connection:
            sql = "INSERT OR IGNORE INTO users (name, role, password_hash) VALUES (?, ?, ?)"
            if not connection.execute(sql, values).rowcount:
                raise UsageError(f"There is a user {name} already.")
            _log(connection, by, f"Added {name} as {role}")

    def set_password(self, name: str, password: str, by: str) -> None:
        self._change(name, "password_hash", _hashed(password), by, f"Set the password of {name}")

    def set_role(self, name: str, role: str, by: str) -> None:
        self._change(name, "role", _known(role), by, f"Made {name} {role}")

    def set_active(self, name: str, active: bool, by: str) -> None:
        self._change(name, "active", active, by, f"{'Enabled' if active else 'Disabled'} {name}")

    def _change(self, name: str, column: str, value: object, by: str, what: str) -> None:
        """Every change ends the user's sessions and lifts a lock."""
        administrators = "SELECT count(*) FROM users WHERE role = 'administrator' AND active"
        with self._database.writing() as connection:
            [before] = connection.execute(administrators).fetchone()
            sql = f"UPDATE users SET {column} = ?, attempts = 0 WHERE name = ?"
            if not connection.execute(sql, (value, name)).rowcount:
                raise UsageError(f"There is no user {name}.")
            if before and not connection.execute(administrators).fetchone()[0]:
                raise UsageError(f"{name} is the only administrator. Name another first.")
            connection.execute("DELETE FROM sessions WHERE name = ?", (name,))
            _log(connection, by, what)

    def sign_in(self, name: str, password: str) -> str | None:
        """A session's token, or None, which takes as long whether the user is unknown, locked or mistaken."""
        now = time.time()
        with self._database.writing() as connection:
            # Counted before the slow check, so that guesses made at the same time count too.
            connection.execute("UPDATE users SET attempts = 0 WHERE attempted_at < ?", (now - LOCK_SECONDS,))
            sql = (
                "UPDATE users SET attempts = attempts + 1, attempted_at = ? WHERE name = ? AND attempts < ? AND active"
            )
            allowed = connection.execute(sql, (now, name, ATTEMPTS)).rowcount
            found = connection.execute("SELECT password_hash FROM users WHERE name = ?", (name,)).fetchone()
        if not check_password_hash(found[0] if allowed else _decoy(), password[: LONGEST_PASSWORD + 1]):
            return None
        token = secrets.token_urlsafe(32)
        with self._database.writing() as connection:
            connection.execute("UPDATE users SET attempts = 0 WHERE name = ?", (name,))
            connection.execute("DELETE FROM sessions WHERE ends < ?", (now,))
            connection.execute("INSERT INTO sessions VALUES (?, ?, ?)", (_digest(token), name, now + SESSION_SECONDS))
        return token

    def signed_in(self, token: str) -> User | None:
        sql = (
            "SELECT users.name, role FROM sessions JOIN users USING (name) WHERE token_hash = ? AND ends > ? AND active"
        )
        with self._database.reading() as connection:
            row = connection.execute(sql, (_digest(token), time.time())).fetchone()
        return row and User(*row)

    def sign_out(self, token: str) -> None:
        with self._database.writing() as connection:
            connection.execute("DELETE FROM sessions WHERE token_hash = ?", (_digest(token),))

    def secret_key(self) -> str:
        with self._database.writing() as connection:
            connection.execute("INSERT OR IGNORE INTO settings VALUES ('secret_key', ?)", (secrets.token_hex(32),))
            return connection.execute("SELECT value FROM settings WHERE name = 'secret_key'").fetchone()[0]

    def chosen_model(self) -> str | None:
        with self._database.reading() as connection:
            row = connection.execute("SELECT value FROM settings WHERE name = 'model'").fetchone()
        return row and row[0]

    def choose_model(self, folder: str | None, by: str) -> None:
        with self._database.writing() as connection:
            connection.execute("REPLACE INTO settings VALUES ('model', ?)", (folder,))
            _log(connection, by, f"Chose the model {folder or 'of each run'}")

    def log(self, by: str, what: str) -> None:
        with self._database.writing() as connection:
            _log(connection, by, what)

    def events(self, most: int) -> list[sqlite3.Row]:
        with self._database.reading() as connection:
            return connection.execute("SELECT * FROM events ORDER BY rowid DESC LIMIT ?", (most,)).fetchall()


def _log(connection: sqlite3.Connection, by: str, what: str) -> None:
    connection.execute("INSERT INTO events (actor, what) VALUES (?, ?)", (by, what))


def _known(role: str) -> str:
    if role not in ROLES:
        raise UsageError(f"The roles are {' and '.join(ROLES)}.")
    return role


def _hashed(password: str) -> str:
    if not SHORTEST_PASSWORD <= len(password) <= LONGEST_PASSWORD:
        raise UsageError(f"A password has from {SHORTEST_PASSWORD} to {LONGEST_PASSWORD} characters.")
    return generate_password_hash(password, method="scrypt")


@cache
def _decoy() -> str:
    return _hashed(secrets.token_hex(16))


def _digest(token: str) -> str:
    return hashlib.sha256(token.encode()).hexdigest()
