from datetime import timedelta

import pytest
from sqlalchemy import select

from petid.errors import GalleryError, InputError
from petid.store import schema


def test_a_password_opens_a_session_until_it_is_changed(office):
    accounts = office.accounts
    accounts.add("Zoë", "staff", "cafe\u0301 au lait")
    assert accounts.sign_in("zoë", "wrong password") is None
    assert accounts.sign_in("nobody", "café au lait") is None
    session, token = accounts.sign_in("ZOË", "café au lait"), accounts.new_token("Zoë")
    assert accounts.with_token(session).name == "Zoë"
    stored = repr(
        [office.gallery.database.rows(select(t)) for t in (schema.accounts, schema.tokens)]
    )
    assert "$argon2id$" in stored and not any(each in stored for each in (session, token, "lait"))
    accounts.set_password("Zoë", "another password")
    assert (accounts.with_token(session), accounts.with_token(token).role) == (None, "staff")


def test_tokens_end_when_revoked_expired_or_their_account_is_removed(office, monkeypatch):
    accounts = office.accounts
    accounts.add("robot", "viewer")
    assert accounts.sign_in("robot", "") is None
    first, second = accounts.new_token("robot"), accounts.new_token("robot")
    assert accounts.with_token(first).tokens == 2 == accounts.revoke_tokens("robot")
    third = accounts.new_token("robot")
    accounts.remove("robot")
    accounts.add("robot", "admin", "long enough")
    monkeypatch.setattr("petid.registry.accounts.SESSION", timedelta(0))
    expired = accounts.sign_in("robot", "long enough")
    assert not any(map(accounts.with_token, (first, second, third, expired)))


def test_bad_accounts_are_refused(office):
    office.accounts.add("ana", "admin")
    with pytest.raises(GalleryError, match="'ana' already"):
        office.accounts.add("Ana", "viewer")
    for given in (("", "staff"), ("a\nb", "staff"), ("bo", "owner"), ("bo", "staff", "short")):
        with pytest.raises(InputError):
            office.accounts.add(*given)
    assert [(each.name, each.role) for each in office.accounts.all()] == [("ana", "admin")]
