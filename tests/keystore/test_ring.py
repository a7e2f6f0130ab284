import uuid
from concurrent.futures import ThreadPoolExecutor

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext
from hypothesis import given
from hypothesis import strategies as st

from keystore import ring
from keystore.cipher import DecryptionError, decrypt, encrypt, keyed_hash
from keystore.models import WrappedKey
from tests.audit.trails import rolled_back

NEW = "a new secret " * 4


@pytest.fixture
def purpose(database):
    return f"test-{uuid.uuid4().hex}"


@given(data=st.binary(), owner=st.binary())
def test_a_round_trip_is_exact(database, data, owner):
    assert decrypt("test", encrypt("test", data, bound_to=owner), bound_to=owner) == data


def test_a_ciphertext_is_useless_changed_cut_or_elsewhere(purpose):
    whole = encrypt(purpose, b"Wren Halloway", bound_to=b"a")
    assert whole[0] == 1 and whole != encrypt(purpose, b"Wren Halloway", bound_to=b"a")
    flipped = [whole[:n] + bytes([whole[n] ^ 1]) + whole[n + 1 :] for n in range(len(whole))]
    cut = [whole[:n] for n in range(len(whole))]
    attempts = [(purpose, each, b"a") for each in flipped + cut]
    for used, data, owner in [*attempts, (purpose, whole, b"b"), ("test", whole, b"a")]:
        with pytest.raises(DecryptionError):
            decrypt(used, data, bound_to=owner)


def test_each_purpose_has_its_own_key_stored_wrapped(purpose):
    assert keyed_hash(purpose, b"x") == keyed_hash(purpose, b"x") != keyed_hash("test", b"x")
    assert len(ring.key(purpose)) == 32
    assert ring.key(purpose) not in bytes(WrappedKey.objects.get(pk=purpose).wrapped)


def test_threads_that_race_for_a_new_key_get_the_same(purpose):
    def first_use(_):
        try:
            return ring.key(purpose)
        finally:
            connection.close()

    with ThreadPoolExecutor(6) as threads:
        assert len(set(threads.map(first_use, range(6)))) == 1


def test_a_key_does_not_outlive_the_transaction_that_made_it(purpose):
    with rolled_back():
        lost = ring.key(purpose)
        with CaptureQueriesContext(connection) as queries:
            assert ring.key(purpose) == lost
        assert len(queries) == 0
    assert ring.key(purpose) != lost
    assert WrappedKey.objects.filter(pk=purpose).exists()


def test_a_wrong_secret_opens_no_key_and_adds_none(purpose, settings):
    ring.check_secret()
    settings.SECRET_KEY = NEW
    for attempt in ring.check_secret, lambda: ring.key(purpose), lambda: ring.rewrap(NEW):
        with pytest.raises(ring.WrongSecretError, match="ALLONYM_SECRET_KEY is not the secret"):
            attempt()
    assert not WrappedKey.objects.filter(pk=purpose).exists()


def test_rewrapping_changes_no_key(purpose, settings, monkeypatch):
    ring.key(purpose)
    ring.check_secret()
    before = dict(ring._keys)
    with rolled_back():
        ring.rewrap(NEW)
        settings.SECRET_KEY = NEW
        monkeypatch.setattr(ring, "_keys", {})
        ring.check_secret()
        assert ring._keys == before
