import json
import time

import httpx2
import pytest
from django_scopes import scopes_disabled

from anonymization.engine.recognizers import for_policy
from audit import writer
from audit.models import AuditLog, RoutingLog
from tests.relay.clients import DIALECTS, Chat


@pytest.fixture(scope="session")
def http(server):
    with httpx2.Client(base_url=server, timeout=20) as client:
        yield client


class Gateway:
    """A project, and the ways of calling it."""

    def __init__(self, made, server, http):
        self.made, self.key, self.server, self.http = made, made.key, server, http

    def talk(self, dialect=Chat, streamed=False, model="smart"):
        return dialect(self.server, self.key, streamed, model)

    def post(self, path, body, **headers):
        content = body if isinstance(body, bytes) else json.dumps(body).encode()
        headers = {name.replace("_", "-"): value for name, value in headers.items()}
        headers = {"authorization": f"Bearer {self.key}"} | headers
        return self.http.post(path, content=content, headers=headers)

    def chat(self, text="Hello", **fields):
        body = {"model": "smart", "messages": [{"role": "user", "content": text}]}
        return self.post("/v1/chat/completions", body | fields)

    def events(self):
        return self._rows(AuditLog, action__regex="^(inference|text)")

    def routing(self):
        return self._rows(RoutingLog)

    def _rows(self, log, **filters):
        writer.flush()
        with scopes_disabled():
            return list(log.objects.filter(tenant=self.made.tenant.slug, **filters).order_by("id"))


@pytest.fixture
def open_gateway(server, http, provider, make_project):
    """By default, the model `smart` goes to `provider` at tier 4."""

    def open_(providers=None, models=None, **fields):
        providers = providers or [provider.config()]
        targets = [{"provider": config["name"], "model": "m"} for config in providers]
        models = models or [{"name": "smart", "targets": targets}]
        return Gateway(make_project(providers=providers, models=models, **fields), server, http)

    return open_


@pytest.fixture
def gateway(open_gateway):
    return open_gateway()


@pytest.fixture(params=DIALECTS, ids=lambda dialect: dialect.__name__.lower())
def dialect(request):
    return request.param


@pytest.fixture(params=[False, True], ids=["whole", "streamed"])
def streamed(request):
    return request.param


@pytest.fixture
def talk(gateway, dialect, streamed):
    return gateway.talk(dialect, streamed)


@pytest.fixture
def detect_with(monkeypatch):
    """Puts a stub in place of the recognizers, or beside them, for projects not yet called."""

    def install(stub, alone=True):
        monkeypatch.setattr(for_policy, "own_patterns", lambda policy: [stub])
        if alone:
            monkeypatch.setattr(for_policy, "general_recognizers", lambda policy: [])
        return stub

    return install


@pytest.fixture
def eventually():
    def wait(condition):
        deadline = time.monotonic() + 10
        while not (result := condition()):
            assert time.monotonic() < deadline, "it never happened"
            time.sleep(0.01)
        return result

    return wait
