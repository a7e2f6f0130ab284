import json
from hashlib import sha256

import pytest
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey, Ed25519PublicKey
from django.db import connection
from django.test.utils import CaptureQueriesContext

from audit import seals
from audit.bundles import BundleCheck, bundle
from audit.checkpoints import UnreadableError
from audit.signing import public_key
from tests.audit.trails import add_calls, ids, new_slug, rolled_back, sql, triggers_off


@pytest.fixture(scope="module")
def made(database):
    """A checkpoint, then four seals, each followed by its two rows."""
    slug = new_slug()
    for _ in range(2):
        add_calls(slug, 2, end_user="Zoë")
        seals.seal_new_rows(slug)
    return slug, list(bundle(slug))


def check(lines, key=None):
    return [str(problem) for problem in BundleCheck(lines, key or public_key()).problems()]


def test_a_bundle_verifies_with_the_public_key_alone(made):
    key = public_key()
    with CaptureQueriesContext(connection) as queries:
        assert check(made[1], key) == []
    assert (len(made[1]), len(queries)) == (13, 0)


def test_the_documented_format_is_enough_to_check_it(made):
    def digest(kind, values):
        body = json.dumps(values, sort_keys=True, separators=(",", ":"), ensure_ascii=False)
        return sha256(f"allonym/1/{kind}\n{body}".encode()).digest()

    seal, *rows = map(json.loads, made[1][1:4])
    key = Ed25519PublicKey.from_public_bytes(bytes.fromhex(public_key()))
    key.verify(bytes.fromhex(seal["signature"]), digest("seal", seal["seal"]))
    packed = b"".join(r["row"]["id"].to_bytes(8) + digest("audit_log", r["row"]) for r in rows)
    assert sha256(packed).hexdigest() == seal["seal"]["members_digest"]


def test_another_key_does_not_verify_it(made):
    other = Ed25519PrivateKey.generate().public_key().public_bytes_raw().hex()
    assert check(made[1], other) == ["the bundle: changed, or not signed with this key"]


def test_a_changed_removed_or_repeated_row_is_named(made):
    slug, lines = made
    row = f"audit_log row {ids(slug)[0]}"
    changed = lines[2].replace(b"cloud", b"local")
    assert check([*lines[:2], changed, *lines[3:]]) == [f"{row}: changed"]
    assert check(lines[:2] + lines[3:]) == [f"{row}: removed"]
    assert check(lines[:3] + lines[2:]) == [f"{row}: forged, repeated or out of place"]


def test_no_line_can_go_move_or_break_unnoticed(made):
    lines = made[1]
    for at in range(1, len(lines)):
        assert check(lines[:at]), at
        assert check(lines[:at] + lines[at + 1 :]), at
        for rubbish in b"{", b"[]", b'{"row": 1}', b'{"seal": {}, "signature": 1}':
            assert check([*lines[:at], rubbish, *lines[at + 1 :]]), at
    assert check(lines[:1] + lines[4:7] + lines[1:4] + lines[7:])


def test_a_seal_cannot_pass_for_purged(made):
    lines = made[1]
    emptied = json.dumps(json.loads(lines[1]) | {"members": []}).encode()
    assert check([lines[0], emptied, *lines[4:]]) == [
        "seal 1: its rows were removed without a purge"
    ]


def test_a_bundle_admits_rows_that_could_not_be_sealed(slug):
    add_calls(slug)
    with rolled_back():
        with triggers_off():
            sql("DELETE FROM audit_log WHERE tenant = %s", slug)
        assert check(bundle(slug)) == ["1 rows: forged, changed or removed before they were sealed"]


def test_other_line_ends_and_a_byte_order_mark_change_nothing(made):
    first, *rest = (line.replace(b"\n", b"\r\n") for line in made[1])
    assert check([b"\xef\xbb\xbf" + first, *rest, b"\r\n"]) == []


@pytest.mark.parametrize("lines", [[], [b"id,timestamp\n"], [b'{"checkpoint": {}}'], [b"\xff"]])
def test_another_kind_of_file_is_refused(database, lines):
    with pytest.raises(UnreadableError, match="Expected a checkpoint"):
        check(lines)
