"""Accounts, their passwords and their tokens."""

import hashlib
import re
import secrets
from datetime import UTC, datetime, timedelta
from unicodedata import normalize

from argon2 import PasswordHasher
from argon2.exceptions import VerificationError

from petid.errors import GalleryError, InputError
from petid.reasons import Reason
from petid.store import accounts
from petid.store.accounts import ROLES, Account, Role, TokenKind
from petid.store.database import Database
from petid.store.keys import exact_name, name_key, storable

SESSION = timedelta(hours=12)
SHORTEST_PASSWORD = 10
_NAME = re.compile(r"\w[\w .@+'-]{0,63}")
_HASHER = PasswordHasher()


def _as_typed(password: str) -> str:
    """The same whichever keyboard typed its accents."""
    return normalize("NFKC", storable(password))


def _hashed(password: str) -> str:
    if len(password) < SHORTEST_PASSWORD:
        sentence = "the password is too short; give at least {least} characters"
        raise InputError(Reason("short_password", sentence, least=SHORTEST_PASSWORD))
    return _HASHER.hash(_as_typed(password))


def _digest(token: str) -> str:
    """A token is 256 random bits, so it needs no slow hash."""
    return hashlib.sha256(storable(token).encode()).hexdigest()


def _checked(role: str) -> Role:
    if role not in ROLES:
        raise InputError(f"the role is one of {', '.join(ROLES)}, not {role!r}")
    return role


def check_new_account(name: str, role: str) -> None:
    _checked(role)
    if not _NAME.fullmatch(exact_name(name)):
        raise InputError(
            f"{name!r} cannot name an account; use up to 64 letters, digits, spaces and .@+'-_"
        )


class Accounts:
    """A name's letter case does not count. Every change holds on every server at once."""

    def __init__(self, database: Database) -> None:
        self._database = database

    def all(self) -> list[Account]:
        return accounts.every(self._database)

    def named(self, name: str) -> Account:
        if not (account := self._find(name)):
            raise GalleryError(Reason("no_account", "there is no account {name!r}", name=name))
        return account

    def add(self, name: str, role: str, password: str | None = None) -> Account:
        """Without a password, the account is for tokens only."""
        check_new_account(name, role)
        hashed = "" if password is None else _hashed(password)
        with self._database.transaction():
            if taken := self._find(name):
                sentence = "there is an account {name!r} already"
                raise GalleryError(Reason("account_taken", sentence, name=taken.name))
            accounts.insert(self._database, exact_name(name), _checked(role), hashed)
            return self.named(name)

    def remove(self, name: str) -> None:
        with self._database.transaction():
            accounts.delete(self._database, self.named(name).name)

    def set_role(self, name: str, role: str) -> None:
        with self._database.transaction():
            accounts.update(self._database, self.named(name).name, role=_checked(role))

    def set_password(self, name: str, password: str) -> None:
        """Whoever signed in with the old one is signed out."""
        hashed = _hashed(password)
        with self._database.transaction():
            name = self.named(name).name
            accounts.update(self._database, name, password_hash=hashed)
            accounts.delete_tokens(self._database, account=name, kind="session")

    def new_token(self, name: str) -> str:
        return self._issue(name, "api", "")

    def revoke_tokens(self, name: str) -> int:
        with self._database.transaction():
            return accounts.delete_tokens(self._database, account=self.named(name).name, kind="api")

    def with_token(self, token: str) -> Account | None:
        """The holder of a program's token or of a session's."""
        return accounts.with_token(self._database, _digest(token))

    def sign_in(self, name: str, password: str) -> str | None:
        """A session's token, if the password is right."""
        account = self._find(name)
        if not account or not (hashed := accounts.password_hash(self._database, account.name)):
            _HASHER.hash(_as_typed(password))  # as slow as a wrong password, to give no name away
            return None
        try:
            _HASHER.verify(hashed, _as_typed(password))
        except VerificationError:
            return None
        expires = (datetime.now(UTC) + SESSION).isoformat(timespec="seconds")
        with self._database.transaction():
            is_unchanged = accounts.password_hash(self._database, account.name) == hashed
            return self._issue(name, "session", expires) if is_unchanged else None

    def sign_out(self, token: str) -> None:
        with self._database.transaction():
            accounts.delete_tokens(self._database, digest=_digest(token), kind="session")

    def _find(self, name: str) -> Account | None:
        return next((each for each in self.all() if name_key(each.name) == name_key(name)), None)

    def _issue(self, name: str, kind: TokenKind, expires: str) -> str:
        token = f"petid_{secrets.token_urlsafe(32)}"
        with self._database.transaction():
            holder = self.named(name).name
            accounts.insert_token(self._database, _digest(token), holder, kind, expires)
        return token
