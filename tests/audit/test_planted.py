"""Planted values go through every endpoint and failure path, and none is kept anywhere."""

import base64
import json
import logging
import subprocess
from contextlib import suppress

import httpx2
import pytest
import redis
from aiohttp import web
from django.db import connection
from websockets.sync.client import connect

from allonym.logs import Handler
from anonymization.engine.engine import Engine
from audit import seals, writer
from audit.line import Line
from audit.models import Outcome, RoutingLog
from tests.console.visiting import post_json, visitor
from tests.provider import open_stream
from tests.wire import chat_chunk

NAME, EMAIL, LISTED = "Thessaly Vondracek", "t.quorrimund@example.net", "Xylobrack"
IBAN, CARD, PLAIN = "DE02120300000000202051", "4000056655665556", "zumbrowatt"
PLANTED = [*NAME.split(), "quorrimund", LISTED, IBAN, CARD, PLAIN]
TEXT = f"Dear {NAME}, write to {EMAIL} about {LISTED} and {IBAN}. It is all {PLAIN}."
MESSAGES = [{"role": "user", "content": TEXT}]
CHAT = {"model": "smart", "messages": MESSAGES}
TOOL = {"name": "save", "description": TEXT, "parameters": {"properties": {EMAIL: {}}}}
BODIES = {
    "/v1/chat/completions": CHAT
    | {"user": EMAIL, "tools": [{"type": "function", "function": TOOL}]},
    "/v1/responses": {"model": "smart", "input": TEXT, "metadata": {EMAIL: NAME}},
    "/v1/messages": CHAT | {"max_tokens": 9, "system": TEXT},
    "/v1/messages/count_tokens": CHAT,
    "/v1/embeddings": {"model": "smart", "input": [TEXT]},
    "/v1/detect": {"text": TEXT},
    "/v1/anonymize": {"text": {EMAIL: [TEXT], PLAIN: {NAME: TEXT}}},
    "/analyze": {"text": TEXT, "language": "en"},
}
STREAMS = ["/v1/chat/completions", "/v1/responses", "/v1/messages"]


def in_good_order(post, http):
    for path, body in BODIES.items():
        assert post(path, body).status_code == 200, path
    for path in STREAMS:
        assert post(path, BODIES[path] | {"stream": True}).status_code == 200, path
    for loosened in {"anonymize": False}, {"model": "own", "privileged": True}:
        assert post("/v1/chat/completions", CHAT | loosened).status_code == 200
    masked = post("/v1/anonymize", {"text": TEXT}).json()
    restored = post("/v1/deanonymize", {"text": masked["text"], "ticket": masked["ticket"]})
    assert restored.json()["text"] == TEXT
    for thread in EMAIL, NAME.replace(" ", "-"):
        post("/v1/anonymize", {"text": TEXT, "thread_id": thread})
        post("/v1/chat/completions", CHAT, **{"x-allonym-thread": thread})
        post("/v1/deanonymize", {"text": f"[PERSON_1] {TEXT}", "thread_id": thread})
    assert http.delete(f"/v1/threads/{thread}").is_success


def over_a_socket(server, key):
    url = f"{server.replace('http', 'ws')}/ws/v1/chat"
    with connect(url, additional_headers={"x-api-key": key}, proxy=None) as socket:
        socket.send(json.dumps({"type": "request", "id": EMAIL, "body": CHAT | {"stream": True}}))
        while json.loads(socket.recv(20))["type"] == "chunk":
            pass
        socket.send(f"{{{TEXT}")
        with suppress(Exception):
            socket.recv(20)


def with_bad_input(post, http):
    image = {"type": "image_url", "image_url": {"url": f"https://example.net/{PLAIN}.png"}}
    for path, body in BODIES.items():
        raw = json.dumps(body)
        for content in raw[:-2], "[" * 200 + raw + "]" * 200, json.dumps(TEXT):
            assert http.post(path, content=content).status_code == 400, path
        assert post(path, body, **{"x-api-key": EMAIL}).status_code == 401
        for key in "model", "text", "ticket", "language", "anonymize", "privileged", "stream":
            post(path, body | {key: EMAIL})
        post(path, body | {f"lq_ai_{PLAIN}": TEXT, PLAIN: {NAME: CARD}})
    for status, change in [
        (403, {"minimum_inference_tier": 1}),
        (422, {"messages": [{"role": "user", "content": f"{TEXT} {CARD}"}]}),
        (422, {"messages": [{"role": "user", "content": [image]}]}),
        (413, {"padding": TEXT * 1000}),
    ]:
        assert post("/v1/chat/completions", CHAT | change).status_code == status
    post("/v1/deanonymize", {"text": TEXT, "ticket": TEXT})
    for path in f"/v1/{EMAIL}", f"/openai/deployments/{PLAIN}/chat/completions", f"/{EMAIL}":
        assert post(f"{path}?q={PLAIN}", CHAT).status_code in (403, 404)


def with_a_failing_provider(post, provider):
    def answering(status, body):
        async def answer(request):
            return web.Response(status=status, text=body, content_type="application/json")

        return answer

    async def breaking(request):
        response = await open_stream(request)
        await response.write(chat_chunk({"content": TEXT}) + f"data: {TEXT}".encode())
        request.transport.close()
        return response

    quoting = json.dumps({"error": {"message": TEXT, "code": EMAIL, "type": PLAIN}})
    odd_usage = json.dumps({"choices": [], "model": EMAIL, "usage": {"prompt_tokens": EMAIL}})
    answers = [answering(status, quoting) for status in (400, 401, 429, 500)]
    for answer in *answers, answering(200, TEXT), answering(200, odd_usage), breaking:
        provider.script[:] = [answer]
        post("/v1/chat/completions", CHAT | {"stream": answer is breaking})


def with_failing_parts(post):
    def failing(*given, **more):
        raise RuntimeError(TEXT)

    for owner, names in (Engine, ["find", "mask", "detect"]), (Line, ["commit"]):
        with pytest.MonkeyPatch.context() as patch:
            for name in names:
                patch.setattr(owner, name, failing)
            for path, body in BODIES.items():
                assert post(path, body).status_code >= 500, path


def in_the_admin(cast):
    browser, playground = visitor(cast.owner), f"/admin/playground/{cast.project.pk}"
    assert post_json(browser, f"{playground}/scan/", text=TEXT).status_code == 200
    added = post_json(browser, f"{playground}/correct/", kind="deny", value=NAME, type="PERSON")
    assert added.status_code == 200
    browser.get("/admin/audit/auditlog/export/", {"search": EMAIL}).getvalue()


def database_dump():
    with connection.cursor() as cursor:
        for table in connection.introspection.table_names(cursor):
            cursor.execute(f'SELECT * FROM "{table}"')
            cells = (cell for row in cursor.fetchall() for cell in row)
            binary = bytes | memoryview
            yield (
                table,
                b" ".join(bytes(c) if isinstance(c, binary) else str(c).encode() for c in cells),
            )


def folder_dump(folder):
    """Another process reads, since closing a file here would drop SQLite's locks on it."""
    files = [path for path in folder.rglob("*") if path.is_file()]
    return subprocess.run(["cat", *files], stdin=subprocess.DEVNULL, capture_output=True).stdout


def redis_dump(url):
    with redis.Redis.from_url(url) as client:
        readers = {
            b"string": client.get,
            b"hash": client.hgetall,
            b"set": client.smembers,
            b"list": lambda key: client.lrange(key, 0, -1),
            b"zset": lambda key: client.zrange(key, 0, -1),
            b"none": lambda key: None,
        }
        return repr({key: readers[client.type(key)](key) for key in client.scan_iter()}).encode()


def spellings(value):
    """In clear, in hexadecimal, and in base64 at each of its three alignments."""
    raw = value.encode()
    encoded = [base64.b64encode(raw[n : n + (len(raw) - n) // 3 * 3]) for n in range(3)]
    return [each.lower() for each in (raw, raw.hex().encode(), *encoded)]


def found_in(content):
    lowered = content.lower()
    return [value for value in PLANTED if any(each in lowered for each in spellings(value))]


@pytest.fixture
def logged(tmp_path):
    """What the product's own handler writes, at its most talkative."""
    handler, ours = Handler(), logging.getLogger("allonym")
    level, path = ours.level, tmp_path / "log"
    with path.open("w") as stream:
        handler.setStream(stream)
        logging.getLogger().addHandler(handler)
        ours.setLevel(logging.DEBUG)
        yield path
        ours.setLevel(level)
        logging.getLogger().removeHandler(handler)


def test_no_planted_value_is_kept(server, provider, make_cast, settings, logged, capfd):
    settings.METRICS_TOKEN, settings.MAX_REQUEST_BYTES = "for-this-test", 50_000
    policy = {"deny": [{"value": LISTED}], "actions": {"CREDIT_CARD": "block"}}
    routes = {"smart": "cloud", "own": "local"}
    cast = make_cast(
        policy=policy | {"memory_ttl_seconds": 600},
        providers=[provider.config(), provider.config("local", 1)],
        models=[{"name": n, "targets": [{"provider": p, "model": "m"}]} for n, p in routes.items()],
        allow_opt_out=True,
    )
    with httpx2.Client(base_url=server, headers={"x-api-key": cast.made.key}, timeout=60) as http:

        def post(path, body, **headers):
            return http.post(path, json=body, headers=headers)

        in_good_order(post, http)
        over_a_socket(server, cast.made.key)
        with_bad_input(post, http)
        with_a_failing_provider(post, provider)
        with_failing_parts(post)
        in_the_admin(cast)
        metrics = http.get("/metrics", headers={"Authorization": "Bearer for-this-test"}).content
    writer.flush()
    seals.seal_new_rows(cast.tenant.slug)

    places = dict(database_dump()) | {"log": logged.read_bytes(), "metrics": metrics}
    places["standard streams"] = "".join(capfd.readouterr()).encode()
    places["data folder"] = folder_dump(settings.DATA_DIR)
    if settings.REDIS_URL:
        places["Redis"] = redis_dump(settings.REDIS_URL)
    assert {name: found for name, content in places.items() if (found := found_in(content))} == {}

    # The search can find the values, and the places did hear of this run.
    assert found_in(provider.everything.encode()) == [v for v in PLANTED if v != CARD]
    assert all(cast.tenant.slug.encode() in places[name] for name in ("audit_log", "log"))
    assert b"allonym_" in metrics
    outcomes = RoutingLog.objects.filter(tenant=cast.tenant.slug).values_list("outcome", flat=True)
    assert set(outcomes) >= set(Outcome.values) - {Outcome.CLIENT_DISCONNECTED}
