import json

import pytest
import urllib3

from tenants.tokens import create_token
from tests.cast import acting
from tests.evaluation.conftest import DOCUMENTS, POLICY, work
from tests.evaluation.files import json_lines


@pytest.fixture
def call(server, make_cast):
    cast = make_cast(policy=POLICY)
    headers = {"Authorization": f"Bearer {create_token(acting(cast.operator))}"}

    def call(method, path, status=200, **options):
        address = f"{server}/api/tenants/{cast.tenant.slug}/{path}"
        answer = urllib3.request(method, address, headers=headers, timeout=60, **options)
        assert answer.status == status, answer.data
        return answer.json() if answer.headers.get("Content-Type") == "application/json" else answer

    return call


@pytest.fixture
def corpus(call):
    return call("POST", "corpora/", 201, json={"name": "Letters"})["id"]


def upload(call, corpus, *files, status=202):
    return call("POST", f"corpora/{corpus}/uploads/", status, fields=[("files", f) for f in files])


def finished(call, **body):
    run = call("POST", "evaluations/", 202, json={"project": "support", **body})
    assert (run["status"], run["results"]) == ("running", None)
    work()
    return call("GET", f"evaluations/{run['id']}/")


def test_from_an_upload_to_a_published_fix(call, corpus):
    files = ("a.jsonl", json_lines(DOCUMENTS[:2])), ("b.jsonl", json_lines(DOCUMENTS[2:]))
    waiting = upload(call, corpus, *files)
    assert waiting["preview"]["examples"]["CODE_NAME"] == ["quillwort", "Quillwort"]
    assert (waiting["types"]["EMAIL"], waiting["types"]["DATE"]) == ("EMAIL_ADDRESS", None)
    address = f"corpora/{corpus}/uploads/{waiting['id']}/import/"
    call("POST", address, json={"types": {"EMAIL": None}})
    assert call("GET", f"corpora/{corpus}/")["documents"]["labelled"] == 3

    live = finished(call, corpus=corpus)
    assert live["results"]["leak_rate"] == {"PERSON": 1 / 3, "CODE_NAME": 1.0}
    miss, _ = call("GET", f"evaluations/{live['id']}/mistakes/?kind=miss")["results"]
    assert (miss["before"], miss["value"], miss["times"]) == ("Ask Ada Lind about ", "quillwort", 2)
    entry = call("POST", f"evaluations/{live['id']}/mistakes/{miss['id']}/fix/")
    assert call("GET", f"evaluations/{live['id']}/draft/") == {"entries": [entry]}
    call("POST", f"evaluations/{live['id']}/publish/", 400)

    draft = finished(call, corpus=corpus, draft=True)
    changes = call("GET", f"evaluations/{draft['id']}/comparison/")
    assert (changes["before"], changes["closed_leaks"]["count"]) == (live, 2)
    call("POST", f"evaluations/{draft['id']}/publish/")
    assert finished(call, corpus=corpus)["results"]["leak_rate"]["CODE_NAME"] == 0
    old = finished(call, corpus=corpus, policy_version=live["policy_version"])
    assert old["results"]["leak_rate"] == live["results"]["leak_rate"]


def test_a_document_is_reviewed_exported_and_erased(call, corpus):
    documents, text = f"corpora/{corpus}/documents/", " Ada Lind met Jorun.\r\n"
    address = f"{documents}{call('POST', documents, 201, json={'text': text})['id']}/"
    assert call("GET", f"{documents}?status=unreviewed")["count"] == 1
    labels = call("GET", f"{address}suggestions/?project=support")
    labels["spans"].append({"start": 14, "end": 19, "type": "person"})
    assert call("PUT", f"{address}labels/", json=labels | {"language": "EN-gb"})["status"] == (
        "reviewed"
    )
    assert json.loads(call("GET", f"corpora/{corpus}/export/").data) == {
        "id": "",
        "language": "en",
        "text": text,
        "spans": [
            {"start": 1, "end": 9, "type": "PERSON"},
            {"start": 14, "end": 19, "type": "PERSON"},
        ],
    }
    call("DELETE", address, 204)
    call("GET", address, 404)


def test_bad_input_is_refused_with_its_cause(call, corpus):
    failed = upload(call, corpus, ("a.csv", b"text,person\nHello,Ada"))
    assert failed["preview"]["problems"] == [
        "a.csv, row 2: A value in the column PERSON is not in the text."
    ]
    refusals = {
        "must end in one of": upload(call, corpus, ("a.doc", b"x"), status=400),
        "no labelled": call(
            "POST", "evaluations/", 400, json={"corpus": corpus, "project": "support"}
        ),
        "ends after the text": call(
            "POST",
            f"corpora/{corpus}/documents/",
            400,
            json={"text": "Ada", "spans": [{"start": 0, "end": 2**63, "type": "PERSON"}]},
        ),
    }
    assert all(cause in answer["error"]["message"] for cause, answer in refusals.items())
