from benchmarks.postgres import PASSWORD
from petid import Registry


def test_accounts_and_records_on_a_server(petid, refused, table, postgres, monkeypatch):
    url = postgres.blank_url()
    said = petid("enroll Bella --gallery", url).output
    monkeypatch.setenv("PETID_GALLERY", url)
    said += petid("user add ana --role viewer").output + petid("gallery list").output
    assert "Bella" in said and "postgresql://petid@" in said and PASSWORD not in said
    token = petid("user token ana").stdout.removesuffix("\n")
    petid("user role ana --role admin")
    petid("user password ana", input="a long password\n")
    with Registry() as registry:
        assert registry.accounts.with_token(token).role == "admin"
        assert registry.accounts.sign_in("ana", "a long password")
    petid("user token ana --revoke")
    assert [(row["name"], row["tokens"]) for row in table(petid("user list --csv"))] == [
        ("ana", "0")
    ]
    petid("user remove ana")
    assert "petid user list" in refused("user token ana")


def test_on_a_terminal_adding_asks_for_a_password_and_starts_the_gallery(petid, monkeypatch):
    monkeypatch.setattr("petid.cli.user.can_ask", lambda: True)
    assert "long" not in petid("user add ana --role admin", input="a long password\n" * 2).output
    with Registry(create=False) as registry:
        assert registry.accounts.sign_in("ana", "a long password")
