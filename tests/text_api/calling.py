"""Calling the text API as one project. Its fixtures serve tests/memory too."""

from urllib.parse import quote

import pytest

from tests.relay.conftest import Gateway

REMEMBERING = {"memory_ttl_seconds": 3600}


class Api(Gateway):
    def anonymize(self, text, **fields):
        return self.post("/v1/anonymize", {"text": text, **fields})

    def deanonymize(self, text, **fields):
        return self.post("/v1/deanonymize", {"text": text, **fields})

    def masked(self, text, **fields):
        return answer_of(self.anonymize(text, **fields))["text"]

    def restored(self, text, **fields):
        return answer_of(self.deanonymize(text, **fields))["text"]

    def erase(self, thread_id):
        path = f"/v1/threads/{quote(thread_id, safe='')}"
        return self.http.delete(path, headers={"x-api-key": self.key})


def answer_of(response):
    assert response.status_code == 200, response.text
    return response.json()


def refusal(response):
    return response.status_code, response.json()["error"]["code"]


@pytest.fixture
def open_api(open_gateway):
    """`open_api(**policy)`; `project` holds the project's own fields."""

    def open_(project=None, **policy):
        gateway = open_gateway(policy=policy, **(project or {}))
        return Api(gateway.made, gateway.server, gateway.http)

    return open_
