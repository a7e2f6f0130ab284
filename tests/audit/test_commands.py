"""`allonym audit` and `allonym secret`, as real processes on a data folder of their own."""

import csv
import io
import json
import sqlite3
import stat
from contextlib import closing

import pytest

from benchmarks.rig.installation import Installation


@pytest.fixture
def allonym(tmp_path):
    installation = Installation(tmp_path)
    config = {"tenants": [{"slug": "acme", "projects": [{"slug": "support"}]}]}
    (tmp_path / "allonym.json").write_text(json.dumps(config))
    installation.run("apply", "allonym.json")
    return installation


def test_export_verify_and_an_auditors_bundle(allonym, tmp_path):
    lines = [json.loads(line) for line in allonym.run("audit", "export").splitlines()]
    assert ("acme", "project.created") in [(line["tenant"], line["action"]) for line in lines]
    assert all(line["routing"] == [] for line in lines)
    table = allonym.run("audit", "export", "--format", "csv", "--tenant", "acme", "--view=changes")
    assert table.startswith("id,")
    assert next(csv.DictReader(io.StringIO(table)))["action"] == "tenant.created"

    (tmp_path / "kept").write_text(allonym.run("audit", "checkpoint"))
    (tmp_path / "bundle").write_text(allonym.run("audit", "bundle", "--tenant", "acme"))
    assert allonym.run("audit", "verify", "--checkpoint", "kept").endswith("The trail is intact.")

    # The auditor has neither the database nor the secret.
    auditor = Installation(tmp_path, ALLONYM_DATA_DIR=str(tmp_path / "auditor"))
    key = allonym.run("audit", "public-key")
    checked = auditor.run("audit", "verify", "--bundle", "bundle", "--public-key", key)
    assert checked.endswith("The trail is intact.")
    assert not (tmp_path / "auditor").exists()

    with closing(sqlite3.connect(tmp_path / "data/allonym.sqlite3")) as database:
        database.executescript(
            "DROP TRIGGER audit_log_no_update; DROP TRIGGER audit_log_no_delete;"
            "UPDATE audit_log SET actor = 'someone' WHERE id = 1;"
            "DELETE FROM audit_log WHERE id = 2"
        )
    damaged = allonym.attempt("audit", "verify")
    assert damaged.returncode == 1
    assert "acme: audit_log row 1: changed\nacme: audit_log row 2: removed\n" in damaged.stdout
    assert "NOT intact" in damaged.stderr


def test_a_slip_in_an_export_is_not_an_empty_trail(allonym):
    rows = allonym.run("audit", "export", "--project", "acme/Support").splitlines()
    assert {json.loads(row)["project"] for row in rows} == {"support"}
    for slip in ["--project=suport"], ["--since=2027-02-01", "--until=2027-01-01"]:
        assert allonym.attempt("audit", "export", *slip).returncode == 1


def test_verifying_in_the_wrong_folder_fails_every_time(tmp_path):
    for options in ["--platform"], []:
        result = Installation(tmp_path).attempt("audit", "verify", *options)
        assert (result.returncode, result.stdout) == (1, "")
        assert "holds no trail" in result.stderr


def test_rotating_a_stored_secret_and_starting_with_the_old_one(allonym, tmp_path):
    path = tmp_path / "data/secret_key"
    old = path.read_text()
    allonym.run("secret", "rotate")
    assert path.read_text() != old and stat.S_IMODE(path.stat().st_mode) == 0o600
    assert allonym.run("audit", "verify").endswith("The trail is intact.")
    stale = Installation(tmp_path, ALLONYM_SECRET_KEY=old).attempt("serve", "--port", "0")
    assert stale.returncode == 1 and "Traceback" not in stale.stderr
    assert "ALLONYM_SECRET_KEY is not the secret" in stale.stderr
