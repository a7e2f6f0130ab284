import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest
from django.contrib.auth.models import User
from django.core.management import CommandError, call_command, get_commands

from allonym.models import SecondFactor
from audit.models import AuditLog
from benchmarks.rig.installation import Installation


def test_help_lists_every_command_and_creates_nothing(tmp_path):
    ours = {name.replace("_", "-") for name, app in get_commands().items() if app == "allonym"}
    assert set(re.findall(r"^  (\S+)", Installation(tmp_path).run("--help"), re.M)) == ours
    assert not list(tmp_path.iterdir())


def test_two_first_commands_at_once_both_work_and_say_nothing_else(tmp_path):
    installation = Installation(tmp_path)
    with ThreadPoolExecutor() as pool:
        results = list(pool.map(lambda name: installation.attempt("admin", "create", name), "ab"))
    for result in results:
        assert (result.returncode, result.stderr) == (0, "")
        assert re.fullmatch(r"\w{24}\n", result.stdout)


@pytest.mark.parametrize(
    ("arguments", "status"), [("serve --port 0", 1), ("evaluate a.csv --project a/b", 2)]
)
def test_a_wrong_secret_stops_a_command_with_its_cause(process_env, arguments, status):
    call_command("admin", "create", f"keeps-the-secret-{status}")
    env = process_env | {"ALLONYM_SECRET_KEY": "another secret"}
    command = [sys.executable, "-m", "allonym", *arguments.split()]
    result = subprocess.run(command, env=env, capture_output=True, text=True, timeout=60)
    assert result.returncode == status
    assert result.stderr.startswith("allonym: ALLONYM_SECRET_KEY is not the secret")


def test_postgresql_needs_a_given_secret(tmp_path):
    result = Installation(tmp_path, DATABASE_URL="postgresql://127.0.0.1:1/x").attempt("serve")
    assert result.returncode == 1
    assert result.stderr.startswith("allonym: With DATABASE_URL, set ALLONYM_SECRET_KEY")
    assert not (tmp_path / "data/secret_key").exists()


@pytest.mark.parametrize(
    ("command", "status"), [("evaluate a.csv --project a/b", 2), ("audit verify", 1)]
)
@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"DATABASE_URL": "postgresql:///x?host={}"}, "The database is unavailable"),
        ({"ALLONYM_DATA_DIR": "{}"}, "The database is unavailable: file is not a database"),
        ({"ALLONYM_DATA_DIR": "{}/allonym.sqlite3"}, "The data folder cannot be used"),
    ],
    ids=["down", "damaged", "no-folder"],
)
def test_a_command_that_cannot_start_names_the_cause(tmp_path, command, status, settings, cause):
    (tmp_path / "allonym.sqlite3").write_text("Not a database. " * 10)
    env = {name: value.format(tmp_path) for name, value in settings.items()}
    result = Installation(tmp_path, ALLONYM_SECRET_KEY="given", **env).attempt(*command.split())
    assert result.returncode == status and "Traceback" not in result.stderr
    assert result.stderr.splitlines()[-1].startswith(f"allonym: {cause}")


def test_the_production_settings_pass_djangos_checks(tmp_path):
    output = Installation(tmp_path, ALLONYM_HTTPS="true").run("check", "--deploy")
    assert output.startswith("System check identified no issues")


def test_an_administrator_is_created_once_and_can_be_let_back_in(database):
    first = call_command("admin", "create", "first-admin")
    user = User.objects.get(username="first-admin", is_superuser=True)
    assert user.check_password(first)
    with pytest.raises(CommandError, match="taken"):
        call_command("admin", "create", "First-Admin")

    SecondFactor.objects.create(user=user, encrypted_secret=b"lost")
    second = call_command("admin", "reset", "first-admin")
    user.refresh_from_db()
    assert user.check_password(second)
    assert not SecondFactor.objects.filter(user=user).exists()
    rows = AuditLog.objects.filter(resource_type="user", resource_id=user.pk).order_by("id")
    assert [row.action for row in rows] == ["user.administrator_created", "user.reset"]


def test_a_port_in_use_is_named(server):
    with pytest.raises(CommandError, match=r"Cannot listen on 127\.0\.0\.1"):
        call_command("serve", port=int(server.rpartition(":")[2]))
