import httpx2
import pytest
from django.core.exceptions import ValidationError
from django_scopes import scopes_disabled

from audit.models import AuditLog


@pytest.fixture(scope="session")
def http(server):
    with httpx2.Client(base_url=server, timeout=20) as client:
        yield client


@pytest.fixture
def detect(http):
    """What the server finds in a text with this key, by value, or else its status."""

    def call(key, text="Hello"):
        reply = http.post("/v1/detect", json={"text": text}, headers={"x-api-key": key})
        if reply.status_code != 200:
            return reply.status_code
        return {text[e["start"] : e["end"]]: e["type"] for e in reply.json()["entities"]}

    return call


@pytest.fixture
def trail(database):
    def rows(tenant, action=""):
        with scopes_disabled():
            found = AuditLog.objects.filter(tenant=tenant.slug, action__startswith=action)
            return list(found.order_by("id"))

    return rows


@pytest.fixture
def refusal():
    """The causes, by field, with which a write function refuses."""

    def call(function, *args, **options):
        with pytest.raises(ValidationError) as raised:
            function(*args, **options)
        causes = raised.value.update_error_dict({}).items()
        return {name: " ".join(ValidationError(said).messages) for name, said in causes}

    return call
