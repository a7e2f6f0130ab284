"""The recognizer that asks a Presidio server, against a stand-in for one."""

import json
import socket
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from anonymization.engine.deadline import Deadline
from anonymization.engine.errors import DetectionError
from anonymization.engine.finds import Find
from anonymization.engine.policy import RemoteAnalyzer
from anonymization.engine.recognizers import remote
from anonymization.engine.recognizers.remote import RemoteRecognizer

TEXT = "Call Ines Varga-Lund"


class Analyzer(BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.received.append((self.path, self.headers["Authorization"], body))
        status, answer = self.server.answer(body["text"])
        self.send_response(status)
        self.send_header("Location", "/elsewhere")
        self.end_headers()
        self.wfile.write(answer if isinstance(answer, bytes) else json.dumps(answer).encode())

    def log_message(self, *args):
        pass


@pytest.fixture(scope="module")
def listening():
    with ThreadingHTTPServer(("127.0.0.1", 0), Analyzer) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture
def analyzer(listening):
    listening.received = []
    url = f"http://127.0.0.1:{listening.server_port}/"
    listening.recognizer = RemoteRecognizer(RemoteAnalyzer(url=url, key="shared", language="de"))
    return listening


def result(**changes):
    return {"start": 5, "end": 20, "entity_type": "PERSON", "score": 0.85} | changes


def test_texts_go_in_one_keyed_request_and_types_get_our_names(analyzer):
    analyzer.answer = lambda texts: (200, [[result()], [result(entity_type="IBAN_CODE")]])
    assert analyzer.recognizer.scan([TEXT, " ", TEXT], Deadline()) == [
        [Find(5, 20, "PERSON", 0.85, "presidio")],
        [],
        [Find(5, 20, "IBAN", 0.85, "presidio")],
    ]
    sent = {"text": [TEXT, TEXT], "language": "de"}
    assert analyzer.received == [("/analyze", "Bearer shared", sent)]


def test_many_texts_go_in_several_requests(analyzer, monkeypatch):
    monkeypatch.setattr(remote, "BATCH_CHARACTERS", 2 * len(TEXT))
    analyzer.answer = lambda texts: (200, [[result()] for _ in texts])
    assert [len(finds) for finds in analyzer.recognizer.scan([TEXT] * 5, Deadline())] == [1] * 5
    assert [len(body["text"]) for *_, body in analyzer.received] == [2, 2, 1]


@pytest.mark.parametrize(
    ("status", "answer"),
    [
        (500, {"error": TEXT}),
        (401, [[]]),
        (307, [[]]),
        (200, b""),
        (200, TEXT.encode()),
        (200, {"error": TEXT}),
        (200, []),
        (200, [[], []]),
        (200, [result()]),
        (200, [[result(end=21)]]),
        (200, [[result(start=-1)]]),
        (200, [[result(start=20)]]),
        (200, [[result(start="5")]]),
        (200, [[result(score=None)]]),
        (200, [[result(entity_type=TEXT)]]),
    ],
)
def test_anything_but_a_sound_answer_refuses_without_quoting(analyzer, status, answer):
    analyzer.answer = lambda texts: (status, answer)
    with pytest.raises(DetectionError) as refusal:
        analyzer.recognizer.scan([TEXT], Deadline())
    assert "Ines" not in str(refusal.value)
    assert refusal.value.__cause__ is None
    assert len(analyzer.received) == 1


@pytest.mark.parametrize("accepts", [True, False], ids=["hangs", "is down"])
def test_a_silent_server_refuses(accepts):
    with socket.socket() as silent:
        silent.bind(("127.0.0.1", 0))
        if accepts:
            silent.listen()
        config = RemoteAnalyzer(url=f"http://127.0.0.1:{silent.getsockname()[1]}")
        with pytest.raises(DetectionError, match="did not answer"):
            RemoteRecognizer(config).scan([TEXT], Deadline(0.1))
