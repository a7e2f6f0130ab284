import random
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from django.db import connection

from anonymization.engine.deadline import Deadline
from anonymization.engine.passages import Passage
from anonymization.memory import recent, store, threads
from anonymization.models import Thread, ThreadEntries
from anonymization.snapshots import project_snapshot
from tests.engine.stubs import first_of
from tests.text_api.calling import REMEMBERING, answer_of, refusal


def thread_of(api):
    return Thread._base_manager.get(project=api.made.project)


def test_a_thread_keeps_its_numbers_and_gives_no_ticket(api):
    first = answer_of(api.anonymize("Patrick calls Marie", thread_id="a"))
    assert (first["text"], set(first)) == ("[PERSON_1] calls [PERSON_2]", {"text", "entities"})
    second = "Marie calls Patrick back"
    assert api.masked(second, thread_id="a") == "[PERSON_2] calls [PERSON_1] back"
    assert api.masked(second, thread_id="b") == "[PERSON_1] calls [PERSON_2] back"
    assert api.masked(second) == "[PERSON_1] calls [PERSON_2] back"
    assert api.restored("[PERSON_2], [PERSON_1]", thread_id="a") == "Marie, Patrick"


def test_memory_is_off_until_the_policy_turns_it_on(open_api):
    api = open_api()
    relayed = {"model": "smart", "messages": [{"role": "user", "content": "Hi"}]}
    for response in (
        api.anonymize("Hi", thread_id="a"),
        api.post("/v1/chat/completions", relayed, x_allonym_thread="a"),
    ):
        assert refusal(response) == (400, "invalid_request")
        assert "memory_ttl_seconds" in response.text


def test_a_thread_id_is_useless_with_another_projects_key(api, open_api):
    other = open_api(**REMEMBERING)
    api.masked("Patrick calls Marie", thread_id="a")
    assert refusal(other.deanonymize("[PERSON_1]", thread_id="a")) == (404, "thread_not_found")
    assert refusal(other.erase("a")) == (404, "thread_not_found")
    assert other.masked("Marie calls back", thread_id="a") == "[PERSON_1] calls back"
    assert api.restored("[PERSON_1]", thread_id="a") == "Patrick"


def test_an_id_that_could_not_be_erased_is_refused(api):
    for wrong in "", " ", "a ", "a\nb", "a\0", "a" * 257, 7:
        assert refusal(api.anonymize("Hi", thread_id=wrong)) == (400, "invalid_request")


def test_known_values_spellings_and_literals_outlast_the_process(open_api, detect_with):
    detector = detect_with(first_of({"Wren Halloway": "PERSON", "Tomas Quill": "PERSON"}))
    api = open_api(**REMEMBERING)
    turns = {
        "Wren Halloway, not [PERSON_2]": "[PERSON_1], not [PERSON_2]",
        "HALLOWAY and Tomas Quill": "[PERSON_1_B] and [PERSON_3]",
        "I typed [PERSON_3]": "I typed [LITERAL_1]",
    }
    for text, masked in turns.items():
        assert api.masked(text, thread_id="a") == masked
        recent.forget(thread_of(api).pk)
    assert api.restored(list(turns.values()), thread_id="a") == list(turns)
    detector.find = lambda text: []
    assert api.masked("ask Tomas Quill", thread_id="a") == "ask [PERSON_3]"


@pytest.mark.parametrize(
    "policy", [{"placeholder_style": "salted"}, {"actions": {"PERSON": "pseudonymize"}}]
)
def test_other_styles_are_stable_in_a_thread(open_api, policy):
    api = open_api(**REMEMBERING, **policy)
    first = api.masked("Wren Halloway", thread_id="a")
    recent.forget(thread_of(api).pk)
    assert (
        api.masked("I met Wren Halloway", thread_id="a")
        == f"I met {first}"
        != "I met Wren Halloway"
    )
    assert api.restored(first, thread_id="a") == "Wren Halloway"


def test_a_known_value_that_must_stay_local_is_refused(open_api):
    api = open_api(**REMEMBERING, preset="code", actions={"ID_NUMBER": "local_only"})
    added = {"add": [{"start": 0, "end": 6, "type": "ID_NUMBER"}]}
    assert api.anonymize("zorvex", thread_id="a", corrections=added).status_code == 422
    assert refusal(api.anonymize("see zorvex", thread_id="a")) == (422, "blocked_entity")


def test_a_message_decrypts_nothing_that_the_process_has_read(api, monkeypatch):
    api.masked("a@example.org", thread_id="a")
    monkeypatch.setattr(store, "decrypt", None)
    assert api.masked("b@example.org", thread_id="a") == "[EMAIL_ADDRESS_2]"


def test_a_full_thread_refuses_only_new_values(api, monkeypatch):
    monkeypatch.setattr(threads, "MOST_ENTRIES", 1)
    api.masked("a@example.org", thread_id="a")
    assert refusal(api.anonymize("b@example.org", thread_id="a")) == (413, "request_too_large")
    assert api.masked("a@example.org", thread_id="a") == "[EMAIL_ADDRESS_1]"


def test_rows_moved_to_another_thread_give_no_value(api, open_api):
    other = open_api(**REMEMBERING)
    for project in api, other:
        project.masked("Wren Halloway", thread_id="a")
        recent.forget(thread_of(project).pk)
    theirs = ThreadEntries.objects.get(thread=thread_of(other)).encrypted
    ThreadEntries.objects.filter(thread=thread_of(api)).update(encrypted=theirs)
    assert refusal(api.deanonymize("[PERSON_1]", thread_id="a")) == (500, "internal_error")


@pytest.mark.parametrize("seed", range(4))
def test_concurrent_writers_never_give_a_number_to_two_values(open_api, detect_with, seed):
    values = [f"value{letter}x" for letter in "abcdefghijklmnopqrstuvwx"]
    detect_with(first_of(dict.fromkeys(values, "ID_NUMBER")))
    api = open_api(**REMEMBERING)
    snapshot, start = project_snapshot(api.made.project), threading.Barrier(6)

    def write(number):
        draw, pairs = random.Random(f"{seed} {number}"), set()
        start.wait()
        for _ in range(6):
            chosen, handle = draw.sample(values, 2), threads.choose_thread(snapshot, "a")
            masked = threads.mask_in_thread(snapshot, handle, [*map(Passage, chosen)], Deadline())
            pairs.update(zip(chosen, masked.texts, strict=True))
            if draw.random() < 0.3:  # as in a process that has not seen the thread
                recent.forget(thread_of(api).pk)
        connection.close()
        return pairs

    with ThreadPoolExecutor(6) as pool:
        given, placeholders = zip(*set().union(*pool.map(write, range(6))), strict=True)
    assert len(set(given)) == len(given)
    assert set(placeholders) == {f"[ID_NUMBER_{n + 1}]" for n in range(len(given))}
    recent.forget(thread_of(api).pk)
    assert api.restored(placeholders, thread_id="a") == list(given)
