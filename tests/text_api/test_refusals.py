"""Keys, limits and malformed requests, on every endpoint."""

import json
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from drf_spectacular.generators import SchemaGenerator

from tests.engine.stubs import Stub
from tests.text_api.calling import refusal

MAIL = "sunniva.holt@example.com"
PATHS = ["/v1/anonymize", "/v1/deanonymize", "/analyze"]


def test_every_endpoint_needs_a_key_and_its_own_method(api):
    for method, path in [*(("POST", path) for path in PATHS), ("DELETE", "/v1/threads/a")]:
        for headers in {}, {"authorization": f"Bearer {api.key[:-1]}"}:
            response = api.http.request(method, path, json={"text": MAIL}, headers=headers)
            assert refusal(response) == (401, "invalid_api_key")
            assert response.headers["x-request-id"]
        wrong = api.http.get(path, headers={"x-api-key": api.key})
        assert (*refusal(wrong), wrong.headers["allow"]) == (405, "method_not_allowed", method)


@pytest.mark.parametrize("path", PATHS)
def test_a_malformed_body_is_refused_without_quoting(api, path):
    bodies = [b"", b'{"text": "%s' % MAIL.encode(), b'{"text": "\\ud800"}', [MAIL], {MAIL: MAIL}]
    for body in (*bodies, {"text": None}):
        response = api.post(path, body)
        assert refusal(response) == (400, "invalid_request")
        assert "sunniva" not in response.text
    assert [row.refusal_reason for row in api.routing()] == ["invalid_request"] * 6


def test_a_misspelt_field_is_not_ignored(api):
    response = api.anonymize(MAIL, threadid="a")
    assert refusal(response) == (400, "invalid_request")
    assert "thread_id" in response.json()["error"]["message"]


def test_restoring_takes_a_ticket_or_a_thread(api):
    for fields in {}, {"ticket": "a", "thread_id": "a"}:
        assert refusal(api.deanonymize("", **fields)) == (400, "invalid_request")


def test_any_content_type_and_a_chunked_body_will_do(api):
    headers = {"x-api-key": api.key, "accept": "text/html", "content-type": "multipart/form-data"}
    chunks = iter([b'{"text": "', MAIL.encode(), b'"}'])
    response = api.http.post("/v1/anonymize", content=chunks, headers=headers)
    assert response.json()["text"] == "[EMAIL_ADDRESS_1]"


@pytest.mark.parametrize("path", PATHS)
def test_size_and_nesting_are_limited(api, settings, path):
    settings.MAX_REQUEST_BYTES = 1000
    for body in {"text": "a" * 1000}, b'{"text": %s}' % (b"[" * 101 + b"]" * 101):
        assert refusal(api.post(path, body)) == (413, "request_too_large")
    assert [row.refusal_reason for row in api.routing()] == ["request_too_large"] * 2


def test_no_ticket_is_given_that_could_not_be_sent_back(api, settings):
    settings.MAX_REQUEST_BYTES = 1000
    text = " ".join(f"u{number}@example.org" for number in range(20))
    assert refusal(api.anonymize(text)) == (413, "request_too_large")


def test_the_rate_limit_is_shared_with_the_relay(open_api):
    api = open_api({"requests_per_minute": 2})
    assert (api.chat().status_code, api.anonymize("a").status_code) == (200, 200)
    response = api.post("/analyze", {"text": "a"})
    assert refusal(response) == (429, "rate_limit_exceeded")
    assert int(response.headers["retry-after"]) > 0


def test_calls_do_not_wait_for_each_other(open_api, detect_with):
    together = threading.Barrier(4, timeout=10)
    detect_with(Stub(lambda text: [] if together.wait() >= 0 else None))
    api = open_api()
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(api.masked, "abcd")) == list("abcd")


def test_the_openapi_document_describes_each_endpoint(database):
    document = SchemaGenerator().get_schema(public=True)
    operations = [document["paths"][path]["post"] for path in PATHS]
    operations.append(document["paths"]["/v1/threads/{thread_id}"]["delete"])
    assert all(operation["security"] == [{"projectKey": []}] for operation in operations)
    schemas = document["components"]["schemas"]
    assert set(schemas["AnonymizeBodyRequest"]["properties"]) == {
        "text",
        "thread_id",
        "corrections",
    }
    named = json.dumps([operations, schemas]).split("#/components/schemas/")[1:]
    assert {name.partition('"')[0] for name in named} <= schemas.keys()
