import pytest
from click.testing import CliRunner

from casewise.cli.main import main
from tests.clinic import events_in, quick_casebook
from tests.support import write_study

PASSWORD = "a few plain words"


@pytest.fixture
def casebook(tmp_path):
    return quick_casebook(write_study(tmp_path, n=30))


def users(casebook, *arguments, typed=None):
    return CliRunner().invoke(main, ["users", str(casebook.path), *arguments], typed, catch_exceptions=False)


def test_users_and_tokens_are_kept_without_their_secrets(casebook):
    assert "no users" in users(casebook).stdout
    users(casebook, "--add", "Ada", "--role", "admin", "--password-stdin", typed=f"{PASSWORD}\r\n")
    users(casebook, "--add", "Ben", "--role", "clinician", typed=f"{PASSWORD}\n{PASSWORD}\n")
    secret = users(casebook, "--add-token", "records").stdout.strip()
    accounts, stored = casebook.accounts, casebook.path.read_bytes()
    assert [accounts.check(name, PASSWORD).role for name in ("ada", "Ben")] == ["admin", "clinician"]
    assert accounts.check("Ada", PASSWORD.upper()) is None
    assert accounts.token(secret)
    assert PASSWORD.encode() not in stored
    assert secret.encode() not in stored
    assert all(name in users(casebook).stdout for name in ("Ada", "Ben", "records"))

    users(casebook, "--reset", "Ben", "--password-stdin", typed="some other words")
    assert accounts.check("Ben", PASSWORD) is None
    users(casebook, "--remove-token", "records")
    assert not accounts.token(secret)
    assert "No user is an admin" in users(casebook, "--remove", "Ada").stderr
    assert "without a sign-in" in users(casebook, "--remove", "Ben").stdout
    assert [event.action for event in events_in(casebook, most=2)] == ["user removed"] * 2


def test_a_slip_is_named_and_changes_nothing(casebook):
    casebook.accounts.add("Ada", "admin", None)
    before = casebook.path.read_bytes()
    for arguments, message in [
        ("--add ADA --role admin --no-password", "already a user"),
        ("--add Ben --role admin --password-stdin", "at least 8"),
        ("--add (Ben) --role admin --no-password", "starts with a letter"),
        ("--add Ben", "go together"),
        ("--remove Ben", "no user 'Ben'"),
        ("--remove Ada --add-token x", "one change"),
    ]:
        result = users(casebook, *arguments.split(), typed="short\n")
        assert result.exit_code == 2
        assert message in result.stderr
    assert casebook.path.read_bytes() == before
