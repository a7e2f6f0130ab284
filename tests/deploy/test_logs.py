import io
import json
import logging
import sys
from urllib.error import HTTPError
from urllib.request import urlopen

import pytest

from allonym import logs

VALUE = "sunniva.holt@example.com"


@pytest.fixture
def lines():
    handler = logs.Handler()
    handler.setStream(io.StringIO())
    logging.root.addHandler(handler)
    yield lambda: [json.loads(line) for line in handler.stream.getvalue().splitlines()]
    logging.root.removeHandler(handler)


def test_an_exception_is_logged_by_type_and_frames_with_its_causes(lines):
    try:
        try:
            int(VALUE)
        except ValueError as cause:
            raise KeyError(VALUE) from cause
    except KeyError as error:
        logging.getLogger("allonym.relay").error("Failed: %s", error, exc_info=True)
    (line,) = lines()
    assert line["message"] == "Failed: KeyError"
    assert [error["type"] for error in line["exceptions"]] == ["KeyError", "ValueError"]
    assert __file__ in line["exceptions"][0]["frames"][0]
    assert VALUE not in json.dumps(line)


@pytest.mark.parametrize(
    ("logger", "arguments", "message"),
    [
        ("asyncio", (f"Task failed: ValueError({VALUE!r})",), "<withheld>"),
        ("presidio-analyzer", ("Cannot read %s", VALUE), "<withheld>"),
        ("django.security.DisallowedHost", (f"Invalid host {VALUE}",), "<withheld>"),
        ("django.request", ("%s: %s", "Error", f"/{VALUE}"), "<withheld>: <withheld>"),
        ("uvicorn.error", ("Socket %s [%d]", f"/ws?{VALUE}", 403), "Socket <withheld> [403]"),
        ("uvicorn.error", (f"Traceback (most recent call last): {VALUE}",), "<withheld>"),
        (
            "celery.app.trace",
            ("Task %(name)s raised %(exc)s", {"name": "audit.seal", "exc": VALUE}),
            "Task audit.seal raised <withheld>",
        ),
    ],
)
def test_a_library_cannot_log_what_it_was_given(lines, logger, arguments, message):
    logging.getLogger(logger).error(*arguments)
    (line,) = lines()
    assert line["message"] == message
    assert VALUE not in json.dumps(line)


def test_a_faulty_log_call_prints_no_argument(capsys):
    logs.Handler().emit(logging.makeLogRecord({"name": "allonym", "msg": "%d", "args": (VALUE,)}))
    assert json.loads(capsys.readouterr().err)["message"] == "A line could not be logged"


def test_an_uncaught_exception_prints_no_message(lines, monkeypatch):
    for hook in ("sys.excepthook", "sys.unraisablehook", "threading.excepthook"):
        monkeypatch.setattr(hook, None)
    logs.capture_uncaught()
    sys.excepthook(ValueError, ValueError(VALUE), None)
    (line,) = lines()
    assert line["exceptions"] == [{"type": "ValueError", "frames": []}]


@pytest.mark.parametrize(
    ("path", "route"), [(f"/admin/login/?next=/{VALUE}", "admin/login/"), (f"/{VALUE}", None)]
)
def test_a_page_is_logged_by_its_route_and_request_id(server, lines, path, route):
    try:
        response = urlopen(server + path)
    except HTTPError as error:
        response = error
    logged = lines()
    (line,) = [
        line for line in logged if line.get("request_id") == response.headers["X-Request-ID"]
    ]
    assert (line["route"], line["status"]) == (route, response.status)
    assert VALUE not in json.dumps(logged)
