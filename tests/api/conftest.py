import httpx2
import pytest

from tenants.tokens import create_token
from tests.cast import acting


@pytest.fixture(scope="session")
def http(server):
    with httpx2.Client(base_url=server, timeout=30) as client:
        yield client


@pytest.fixture
def cast(make_cast):
    return make_cast(policy={"preset": "code"})


@pytest.fixture
def api_as(http, cast):
    """Calls with a user's token. A path that does not begin with / lies under the tenant."""

    def signed_in(user):
        headers = {"Authorization": f"Bearer {create_token(acting(user))}"}

        def call(method, path, body=None, expect=200, **options):
            url = path if path[:1] == "/" else f"/api/tenants/{cast.tenant.slug}/{path}"
            reply = http.request(method, url, json=body, headers=headers, **options)
            assert reply.status_code == expect, reply.text
            is_json = reply.headers.get("Content-Type") == "application/json"
            return reply.json() if is_json else reply.content

        return call

    return signed_in


@pytest.fixture
def api(api_as, cast):
    return api_as(cast.owner)


@pytest.fixture
def detect(http):
    def call(key, text):
        reply = http.post("/v1/detect", json={"text": text}, headers={"x-api-key": key})
        return [text[found["start"] : found["end"]] for found in reply.json()["entities"]]

    return call
