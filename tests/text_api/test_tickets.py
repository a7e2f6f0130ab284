import time
from types import SimpleNamespace

from anonymization.memory import tickets
from anonymization.models import Thread
from tenants.keys import create_key
from tests.text_api.calling import REMEMBERING, answer_of, refusal

MAIL = "odile.brankov@example.org"
TOKEN = "[EMAIL_ADDRESS_1]"


def ticket_of(api):
    return answer_of(api.anonymize(MAIL))["ticket"]


def test_a_ticket_serves_its_project_alone(api, open_api, system):
    ticket = ticket_of(api)
    assert refusal(open_api().deanonymize(TOKEN, ticket=ticket)) == (400, "invalid_ticket")
    api.key = create_key(api.made.project, system)
    assert api.restored(TOKEN, ticket=ticket) == MAIL


def test_a_changed_ticket_is_refused(api):
    ticket = ticket_of(api)
    assert ticket.startswith("ticket1_")
    changed = [
        ticket[:at] + ("A" if ticket[at] != "A" else "B") + ticket[at + 1 :]
        for at in (*range(0, len(ticket), 5), len(ticket) - 1)
    ]
    for wrong in (
        *changed,
        ticket[:-1],
        ticket + "A",
        ticket[8:],
        "ticket1_",
        "",
        "é",
        f" {ticket}",
    ):
        assert refusal(api.deanonymize(TOKEN, ticket=wrong)) == (400, "invalid_ticket")


def test_a_ticket_expires_when_the_policy_says(open_api, monkeypatch):
    api = open_api(ticket_ttl_seconds=100)
    ticket, now = ticket_of(api), time.time()
    monkeypatch.setattr(tickets, "time", SimpleNamespace(time=lambda: now + 90))
    assert api.restored(TOKEN, ticket=ticket) == MAIL
    monkeypatch.setattr(tickets, "time", SimpleNamespace(time=lambda: now + 101))
    assert refusal(api.deanonymize(TOKEN, ticket=ticket)) == (410, "ticket_expired")


def test_nothing_is_stored_without_a_thread_id(open_api):
    api = open_api(**REMEMBERING)
    assert ticket_of(api) != ticket_of(api)
    assert not Thread._base_manager.filter(project=api.made.project).exists()
