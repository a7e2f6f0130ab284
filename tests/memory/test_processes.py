"""A second server process beside the tests' own, on the same database."""

import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import httpx2
from django.conf import settings
from django.test import override_settings

from benchmarks.rig.processes import Service, free_port
from keystore.ring import rewrap
from tests.memory.test_responses import respond
from tests.text_api.calling import REMEMBERING, Api, answer_of, refusal
from tests.wire import Say

NEW_SECRET = "another-secret-for-tests-" + "9876543210" * 4


@contextmanager
def another_process(env, folder):
    """Gives a function from a project's `Api` to one that calls the new process."""
    port = free_port()
    url = f"http://127.0.0.1:{port}"
    command = [sys.executable, "-m", "uvicorn", "allonym.asgi:application", "--port", port]
    with (
        Service(command, folder / "server.log", env=env, port=port, probe="/readyz"),
        httpx2.Client(base_url=url, timeout=30) as http,
    ):
        yield lambda api: Api(api.made, url, http)


@contextmanager
def rotated_secret():
    old = settings.SECRET_KEY
    rewrap(NEW_SECRET)
    with override_settings(SECRET_KEY=NEW_SECRET):
        try:
            yield
        finally:
            rewrap(old)


def test_memory_holds_across_processes_a_restart_and_a_new_secret(
    open_api, provider, process_env, tmp_path
):
    here, keyed = open_api(**REMEMBERING), open_api(placeholder_style="keyed")
    assert here.masked("Patrick calls Marie", thread_id="a") == "[PERSON_1] calls [PERSON_2]"
    back = "Marie calls Patrick back", "[PERSON_2] calls [PERSON_1] back"
    ticket = answer_of(here.anonymize("Wren Halloway"))["ticket"]
    keyed_placeholder = keyed.masked("Wren Halloway")
    response = respond(here, "Tomas Quill owes me").id
    mails = [f"user{number}@example.org" for number in range(40)]

    with another_process(process_env, tmp_path) as moved:
        there = moved(here)
        assert there.masked(back[0], thread_id="a") == back[1]

        def mask(number):
            return (here, there)[number % 2].masked(mails[number], thread_id="a")

        with ThreadPoolExecutor(8) as pool:
            placeholders = list(pool.map(mask, range(len(mails))))
        assert set(placeholders) == {f"[EMAIL_ADDRESS_{n + 1}]" for n in range(len(mails))}

        here.masked("Wren Halloway", thread_id="b")
        assert there.erase("b").status_code == 204
        assert refusal(here.deanonymize("[PERSON_1]", thread_id="b")) == (410, "thread_erased")

    env = process_env | {"ALLONYM_SECRET_KEY": NEW_SECRET}
    with rotated_secret(), another_process(env, tmp_path) as moved:
        there = moved(here)
        assert there.masked(back[0], thread_id="a") == back[1]
        assert there.restored(placeholders, thread_id="a") == mails
        assert there.restored("[PERSON_1]", ticket=ticket) == "Wren Halloway"
        assert moved(keyed).masked("Wren Halloway") == keyed_placeholder != "[PERSON_1]"
        provider.script.append(Say("[PERSON_1]"))
        assert respond(there, "Who?", response).output_text == "Tomas Quill"
