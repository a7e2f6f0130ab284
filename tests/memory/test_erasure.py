import base64
from datetime import timedelta

import pytest
import redis
from cachetools import TTLCache
from django.conf import settings
from django.core.cache import cache
from django.db import connection
from django.urls import reverse
from django.utils import timezone

from anonymization.engine.mapping import Mapping
from anonymization.memory import recent
from anonymization.models import Thread, ThreadEntries, ThreadResponse
from anonymization.tasks import expire_threads
from audit import writer
from audit.models import AuditLog
from tests.console.visiting import submit, visitor
from tests.engine.stubs import Stub
from tests.text_api.calling import REMEMBERING, Api, refusal

ID = "matter/7 für brisco@example.net"
TEXT = "Quentin Ozymandel wrote from q.ozymandel@example.org"


def start(api):
    """A thread with values and a response."""
    api.masked(TEXT, thread_id=ID)
    body = {"model": "smart", "input": TEXT}
    assert api.post("/v1/responses", body, x_allonym_thread=ID.encode()).status_code == 200
    thread = Thread._base_manager.get(project=api.made.project)
    assert rows_of(thread) == [1, 1, 1]
    return thread


def rows_of(thread):
    children = (m.objects.filter(thread=thread.pk) for m in (ThreadEntries, ThreadResponse))
    return [rows.count() for rows in (Thread._base_manager.filter(pk=thread.pk), *children)]


def endings(api):
    rows = AuditLog._base_manager.filter(tenant=api.made.tenant.slug, resource_type="thread")
    return list(rows.order_by("id"))


def set_expiry(thread, seconds):
    expiry = timezone.now() + timedelta(seconds=seconds)
    Thread._base_manager.filter(pk=thread.pk).update(expires_at=expiry)


def dump():
    """Every cell of every table, and every key and value of Redis."""
    writer.flush()
    with connection.cursor() as cursor:
        cells = []
        for table in connection.introspection.table_names():
            cursor.execute(f'SELECT * FROM "{table}"')
            cells += [cell for row in cursor.fetchall() for cell in row]
    if settings.REDIS_URL:
        with redis.Redis.from_url(settings.REDIS_URL) as stored:
            for key in stored.scan_iter():
                cells += [key, stored.get(key) if stored.type(key) == b"string" else b""]
    return b"\n".join(c if isinstance(c, bytes) else str(c).encode() for c in cells)


def test_a_dump_holds_no_value_and_no_thread_id(api):
    thread = start(api)
    cache.set("a-dump-shows-this", 1, 5)
    dumped = dump()
    assert thread.digest.encode() in dumped
    assert (b"a-dump-shows-this" in dumped) == bool(settings.REDIS_URL)
    for secret in b"Ozymandel", b"ozymandel", b"brisco", b"matter/7":
        assert not any(form in dumped for form in (secret, base64.b64encode(secret)[:-4]))


def test_erasing_removes_every_row_and_is_audited_once(api):
    thread = start(api)
    encrypted = bytes(ThreadEntries.objects.get(thread=thread).encrypted)
    first, again = api.erase(ID), api.erase(ID)
    assert (first.status_code, first.content, again.status_code) == (204, b"", 204)
    assert rows_of(thread) == [0, 0, 0]
    assert recent.copy_of(thread.pk) is None
    [ending] = endings(api)
    assert (ending.action, ending.request_id) == ("thread.erased", first.headers["x-request-id"])
    assert ending.actor.startswith("key:")
    assert refusal(api.deanonymize("[PERSON_1]", thread_id=ID)) == (410, "thread_erased")
    assert encrypted not in dump()


def test_an_id_erased_by_its_caller_starts_afresh(api):
    start(api)
    api.erase(ID)
    assert api.masked("I met Wren Halloway", thread_id=ID) == "I met [PERSON_1]"
    assert api.restored("[EMAIL_ADDRESS_1]", thread_id=ID) == "[EMAIL_ADDRESS_1]"


def test_an_erasure_during_detection_refuses_the_call(open_api, detect_with):
    stub = detect_with(Stub(lambda text: []), alone=False)
    api = open_api(**REMEMBERING)
    thread = start(api)
    stub.find = lambda text: [] if api.erase(ID).status_code == 204 else None
    assert refusal(api.anonymize("I met Wren Halloway", thread_id=ID)) == (410, "thread_erased")
    assert not Thread._base_manager.filter(project=thread.project_id).exists()


def test_the_periodic_task_removes_only_expired_threads(api, open_api):
    due, kept = start(api), start(open_api(**REMEMBERING))
    set_expiry(due, -1)
    assert settings.CELERY_BEAT_SCHEDULE["memory.expire"]["task"] == expire_threads.name
    expire_threads.apply().get()
    assert (rows_of(due), rows_of(kept)) == ([0, 0, 0], [1, 1, 1])
    assert [ending.action for ending in endings(api)] == ["thread.expired"]
    assert refusal(api.deanonymize("[PERSON_1]", thread_id=ID)) == (410, "thread_expired")


def test_an_expired_threads_numbers_never_mean_someone_else(api):
    thread = start(api)
    for number in 2, 3:
        set_expiry(thread, -1)  # and no task has run
        assert api.masked("I met Wren Halloway", thread_id=ID) == f"I met [PERSON_{number}]"
        assert api.restored("[PERSON_1]", thread_id=ID) == "[PERSON_1]"
        assert rows_of(thread) == [0, 0, 0]
        thread = Thread._base_manager.get(project=api.made.project)


@pytest.mark.parametrize("text", ["Hello", "I met Wren Halloway"])
@pytest.mark.parametrize("seconds", [10, 10**6])
def test_each_message_sets_the_expiry_by_the_policy(api, text, seconds):
    thread = start(api)
    set_expiry(thread, seconds)
    api.masked(text, thread_id=ID)
    left = Thread._base_manager.get(pk=thread.pk).expires_at - timezone.now()
    assert 3600 <= left.total_seconds() <= 3636


def test_an_idle_process_lets_go_of_what_it_decrypted(monkeypatch, eventually):
    held = TTLCache(100, 0.01)
    for name, value in ("_held", held), ("_sweeper", None), ("SWEEP_SECONDS", 0.01):
        monkeypatch.setattr(recent, name, value)
    recent.keep(0, Mapping())
    eventually(lambda: not vars(held)["_Cache__data"])


def test_the_admin_finds_a_thread_by_its_id_and_erases_it(make_cast, server, http, provider):
    models = [{"name": "smart", "targets": [{"provider": "cloud", "model": "m"}]}]
    cast = make_cast(policy=REMEMBERING, providers=[provider.config()], models=models)
    api = Api(cast.made, server, http)
    thread = start(api)
    listing = reverse("admin:anonymization_thread_changelist")
    page = reverse("admin:anonymization_thread_change", args=[thread.pk])
    operator, outsider = visitor(cast.operator), visitor(cast.outsider)
    assert page in operator.get(listing, {"q": ID}).text
    assert page not in operator.get(listing, {"q": "another"}).text
    assert page not in outsider.get(listing, {"q": ID}).text
    assert "Ozymandel" not in operator.get(listing).text + operator.get(page).text
    assert outsider.post(page).status_code == 404
    assert visitor(cast.compliance).post(page).status_code == 403
    assert rows_of(thread) == [1, 1, 1]

    assert submit(operator, page).status_code == 302
    assert rows_of(thread) == [0, 0, 0]
    assert cast.operator.username in endings(api)[0].actor
    assert refusal(api.deanonymize("[PERSON_1]", thread_id=ID)) == (410, "thread_erased")
    assert api.masked("I met Wren Halloway", thread_id=ID) == "I met [PERSON_2]"
