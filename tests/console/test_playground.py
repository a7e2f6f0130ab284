import json
import urllib.request

import pytest

from anonymization.projects import save_project
from audit import writer
from audit.models import AuditLog, RoutingLog
from tenants.models import Project
from tests.console.conftest import ECHO, SMART
from tests.console.visiting import post_json, visitor

TEXT = "🧾 Mail odile.brankov@example.org\r\nor odile.brankov@example.org."
MASKED = "🧾 Mail [EMAIL_ADDRESS_1]\r\nor [EMAIL_ADDRESS_1]."


def scan(cast, text=TEXT, model="smart"):
    address = f"/admin/playground/{cast.project.pk}/scan/"
    return post_json(visitor(cast.operator), address, text=text, model=model).json()


def answer(server, cast, text=TEXT):
    """Through the real server, whose event loop the relay runs on."""
    client = visitor(cast.operator)
    token = str(client.get("/admin/").context["csrf_token"])
    cookies = "; ".join(f"{name}={cookie.value}" for name, cookie in client.cookies.items())
    request = urllib.request.Request(
        f"{server}/admin/playground/{cast.project.pk}/answer/",
        json.dumps({"text": text, "model": "smart"}).encode(),
        {"Cookie": cookies, "X-CSRFToken": token, "Content-Type": "application/json"},
    )
    with urllib.request.urlopen(request) as response:
        return [json.loads(line) for line in response]


def test_a_scan_gives_the_finds_and_the_masked_text_in_code_points(cast):
    result = scan(cast)
    assert [TEXT[f["start"] : f["end"]] for f in result["finds"]] == [
        "odile.brankov@example.org"
    ] * 2
    assert result["sent"]["text"] == MASKED
    assert {MASKED[s["start"] : s["end"]] for s in result["sent"]["spans"]} == {"[EMAIL_ADDRESS_1]"}


@pytest.mark.parametrize(
    ("tiers", "action", "project", "word"),
    [
        ([4], "tokenize", {}, "Masked"),
        ([1], "tokenize", {}, "Verbatim"),
        ([5], "tokenize", {}, "Refused"),
        ([5, 4], "redact", {}, "Masked"),
        ([1], "block", {}, "Refused"),
        ([4], "local_only", {}, "Refused"),
        ([4, 1], "local_only", {}, "Verbatim"),
        ([4, 1], "tokenize", {"privileged": True}, "Verbatim"),
    ],
)
def test_what_the_playground_shows_is_what_the_provider_gets(
    server, make_cast, provider, tiers, action, project, word
):
    cast = make_cast(
        policy={"preset": "code", "actions": {"EMAIL_ADDRESS": action}},
        providers=[provider.config(f"tier-{tier}", tier) for tier in tiers],
        models=[{"name": "smart", "targets": [{"provider": f"tier-{tier}"} for tier in tiers]}],
        **project,
    )
    shown, items = scan(cast), answer(server, cast)
    assert shown["verdict"]["word"] == word
    sent = [received.body["messages"][-1]["content"] for received in provider.received]
    assert sent == ([shown["sent"]["text"]] if shown["sent"] else [])
    assert ("error" in items[-1]) == (word == "Refused")


@pytest.mark.parametrize("speaks", ["chat", "messages"])
def test_an_answer_is_restored_and_audited_under_the_users_name(server, make_cast, speaks):
    providers = [ECHO | {"speaks": [speaks]}]
    cast = make_cast(policy={"preset": "code"}, providers=providers, models=[SMART])
    items = answer(server, cast)
    assert "".join(item.get("text", "") for item in items) == TEXT
    assert {"route": "Sent masked to cloud, tier 4 (a standard commercial API)."} in items

    writer.flush()
    row = AuditLog.objects.get(tenant=cast.tenant.slug, action="inference.attempt")
    assert row.actor == f"user:{cast.operator.username}"
    assert items[0]["trail"].endswith(row.request_id)
    rows = [log.objects.filter(tenant=cast.tenant.slug).values() for log in (AuditLog, RoutingLog)]
    assert "odile" not in str([list(values) for values in rows])


def test_a_correction_changes_the_policy_and_can_be_undone(cast, operator):
    address = f"/admin/playground/{cast.project.pk}/correct/"
    change = {"kind": "deny", "value": "Mail", "type": "CODE_NAME"}
    assert post_json(operator, address, **change).json()["changed"]
    assert scan(cast)["finds"][0]["listed"]
    assert not post_json(operator, address, **change).json()["changed"]
    post_json(operator, address, **change, remove=True)
    assert scan(cast)["sent"]["text"] == MASKED


def test_a_text_past_the_limit_is_refused_without_being_quoted(cast):
    assert scan(cast, "odile " * 40_000) == {
        "error": "text: String should have at most 200000 characters"
    }


def test_it_opens_on_a_project_whose_text_is_masked(cast, operator, system):
    matter = Project(tenant=cast.tenant, slug="a-matter", privileged=True)
    save_project(matter, system)
    assert operator.get("/admin/playground/").context["project"] == cast.project
    assert operator.get("/admin/playground/?project=a-matter").context["project"] == matter
