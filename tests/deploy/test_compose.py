"""docker-compose.yml's own commands and health checks as real processes, with no model hub."""

import os
import re
import shlex
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path
from types import SimpleNamespace

import psycopg
import pytest
import yaml

from anonymization.engine.tagger.files import model_folder
from benchmarks.rig import traffic
from benchmarks.rig.client import Endpoint
from benchmarks.rig.installation import Installation
from benchmarks.rig.processes import (
    ROOT,
    Postgres,
    Provider,
    Service,
    free_port,
    status_of,
    wait_until,
)

pytestmark = pytest.mark.deployment

SECRETS = {"ALLONYM_SECRET_KEY": "s" * 64, "POSTGRES_PASSWORD": "p", "REDIS_PASSWORD": "r"}
DOCKERFILE = (ROOT / "Dockerfile").read_text()


def services(addresses):
    """The file as Compose reads it, with the containers' addresses moved to loopback."""
    text = (ROOT / "docker-compose.yml").read_text()
    text = re.sub(r"\$\{(\w+):[-?]([^}]*)\}", lambda m: SECRETS.get(m[1], m[2]), text)
    for old, new in {"$$": "$", **addresses}.items():
        text = text.replace(old, new)
    return yaml.safe_load(text)["services"]


@pytest.fixture(scope="module")
def stack(tmp_path_factory):
    folder, web_port, redis_port = tmp_path_factory.mktemp("compose"), free_port(), free_port()
    with ExitStack() as exits:
        run = exits.enter_context
        postgres, provider = run(Postgres(folder)), run(Provider(folder, record=True))
        described = services(
            {
                "postgres:5432/allonym": f"127.0.0.1:{postgres.port}/postgres",
                "redis:6379": f"127.0.0.1:{redis_port}",
                "--host 0.0.0.0 --port 8000": f"--host 127.0.0.1 --port {web_port}",
            }
        )
        redis = [*described["redis"]["command"], "--bind", "127.0.0.1", "--port", redis_port]
        run(Service(redis, folder / "redis.log", port=redis_port, cwd=folder))
        installation = Installation(
            folder,
            **described["web"]["environment"],
            **dict(re.findall(r"(HF_HUB_OFFLINE)=(\S+)", DOCKERFILE)),
            ALLONYM_MODEL_DIR=str(model_folder()),
            HF_HOME=str(folder / "empty"),
            XDG_CACHE_HOME=str(folder / "empty"),
            PATH=f"{Path(sys.executable).parent}:{os.environ['PATH']}",
        )

        def start(name, **readiness):
            command, log = shlex.split(described[name]["command"]), folder / f"{name}.log"
            return run(Service(command, log, env=installation.env, cwd=folder, **readiness))

        web = start("web", port=web_port, probe="/readyz")
        start("worker")
        start("beat")
        installation.configure(provider)
        endpoint = Endpoint(web_port, installation.key())
        yield SimpleNamespace(**locals())


def test_no_store_is_published_or_has_a_default_password():
    text = (ROOT / "docker-compose.yml").read_text()
    assert set(re.findall(r"\$\{\w*(?:PASSWORD|KEY)(..)", text)) == {":?"}
    assert yaml.safe_load(text)["networks"]["stores"]["internal"]
    for name in ("postgres", "redis"):
        assert services({})[name]["networks"] == ["stores"]
        assert "ports" not in services({})[name]


@pytest.mark.parametrize("name", ["web", "worker", "beat"])
def test_each_health_check_passes(stack, name):
    if name == "web":
        check = yaml.safe_load(re.search(r"HEALTHCHECK.*\n +CMD (.*)", DOCKERFILE)[1])
        command = [part.replace(":8000", f":{stack.web_port}") for part in check]
    else:
        command = ["sh", "-c", stack.described[name]["healthcheck"]["test"]]
    env = stack.installation.env
    wait_until(lambda: subprocess.call(command, env=env, cwd=stack.folder) == 0, name, 60)


def test_without_the_database_nothing_is_sent_and_service_returns_by_itself(stack):
    with traffic.Traffic([stack.endpoint]) as load:
        load.wait_for_answers()
        stack.postgres.stop()
        assert status_of(stack.web_port, "/readyz") == 503
        assert status_of(stack.web_port, "/healthz") == 200
        sent, refused = stack.provider.record.read_bytes(), len(load.calls)
        wait_until(lambda: len(load.calls) > refused + 8, "refusals", 30)
        assert stack.provider.record.read_bytes() == sent
        assert load.calls[-1].outcome == "audit_unavailable"
        stack.postgres.start()
        load.wait_for_answers()
    assert {call.outcome for call in load.calls} == {traffic.ANSWERED, "audit_unavailable"}
    wait_until(lambda: status_of(stack.web_port, "/readyz") == 200, "readiness", 15)


def test_after_kill_9_every_sent_call_has_its_row(stack):
    with traffic.Traffic([stack.endpoint]) as load:
        load.wait_for_answers()
        stack.web.kill()
    counts = traffic.reckon(stack.installation, stack.provider)
    assert counts.sent > 0
    assert (counts.without_audit_row, counts.leaked, counts.values_in_logs) == (0, 0, 0)


def test_beat_has_the_worker_seal_the_trail(stack):
    def sealed():
        with psycopg.connect(stack.postgres.url) as database:
            return database.execute("SELECT 1 FROM audit_seal WHERE tenant = 'acme'").fetchone()

    wait_until(sealed, "a seal", 90)
    stack.installation.run("audit", "verify")
    assert not (stack.folder / "empty").exists()
