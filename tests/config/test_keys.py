import time
from datetime import timedelta

import pytest
from django.db import OperationalError
from django.utils import timezone
from django_scopes import scopes_disabled

from anonymization import snapshots
from tenants import keys, revisions
from tenants.changes import reloaded


@pytest.fixture
def made(make_project):
    return make_project({"preset": "code"})


@scopes_disabled()
def row_of(secret):
    return keys.key_row(secret)


def soon(condition):
    deadline = time.monotonic() + 10
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def test_a_key_is_stored_hashed_and_its_use_shows(made, detect, trail):
    row = row_of(made.key)
    assert made.key[12:] not in str([vars(row), *map(vars, trail(made.tenant))])
    assert detect(made.key[:-1] + ("a" if made.key[-1] != "a" else "b")) == 401
    assert row.last_used_at is None
    assert detect(made.key) == {}
    soon(lambda: reloaded(row).last_used_at)


def test_a_revocation_by_another_process_holds_within_a_second(made, detect, system, monkeypatch):
    assert detect(made.key) == {}
    monkeypatch.setattr(revisions.watcher, "forget", lambda: None)
    keys.revoke_key(row_of(made.key), system)
    time.sleep(revisions.TRUST_SECONDS)
    assert revisions.TRUST_SECONDS < 1
    assert detect(made.key) == 401


def test_a_key_expires_with_no_change_at_all(made, system, monkeypatch):
    expiry = timezone.now() + timedelta(hours=1)
    key = keys.create_key(made.project, system, expires_at=expiry)
    snapshots.load_snapshot(key)
    monkeypatch.setattr(time, "time", lambda: expiry.timestamp())
    monkeypatch.setattr(timezone, "now", lambda: expiry)
    assert snapshots.cached_snapshot(key) is None
    with pytest.raises(snapshots.InvalidKeyError):
        snapshots.load_snapshot(key)


def test_a_snapshot_is_not_trusted_while_the_database_is_away(made, detect, monkeypatch):
    assert detect(made.key) == {}

    def away():
        raise OperationalError

    monkeypatch.setattr(revisions.watcher, "_read", away)
    soon(lambda: snapshots.cached_snapshot(made.key) is None)
    assert detect(made.key) == 503
    monkeypatch.undo()
    assert detect(made.key) == {}


def test_rotation(made, detect, system, refusal):
    first = keys.create_key(made.project, system, name="CI", requests_per_minute=500)
    second = keys.rotate_key(row_of(first), system, overlap=timedelta(minutes=5))
    third = keys.rotate_key(row_of(second), system)
    assert [detect(key) for key in (first, second, third)] == [{}, 401, {}]
    assert row_of(first).expires_at < timezone.now() + timedelta(minutes=5)
    new = row_of(third)
    assert (new.name, new.requests_per_minute, new.expires_at) == ("CI", 500, None)
    assert "revoked" in str(refusal(keys.rotate_key, row_of(second), system))


def test_a_form_opened_before_a_revocation_cannot_undo_it(made, detect, system, refusal):
    stale = row_of(made.key)
    keys.revoke_key(row_of(made.key), system)
    stale.name = "Renamed"
    assert "revoked" in str(refusal(keys.save_key, stale, system))
    assert detect(made.key) == 401
