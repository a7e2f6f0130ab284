import random

import pytest
from django.core.exceptions import PermissionDenied
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django_scopes import scopes_disabled

from anonymization.engine.policy import Gliner, Pattern, RemoteAnalyzer
from anonymization.models import ApprovedModel, ListEntry, RecognizerConfig
from anonymization.policies import drafts, lists, recognizers, versions
from anonymization.policies.diffs import diff, return_to
from anonymization.policies.editing import delete_policy, save_settings
from anonymization.policies.versions import Entry, live_version, read_version
from anonymization.projects import delete_project, save_project
from keystore import ring
from tenants.changes import RiskyChangeError
from tenants.keys import create_key
from tenants.models import Project
from tests.cast import acting


@pytest.fixture
def made(make_project):
    return make_project({"preset": "code"})


def deny(*values, type="CLIENT"):
    return [Entry("deny", value, type) for value in values]


def denied(version):
    return {entry.value: entry.type for entry in read_version(version).deny}


def test_each_change_is_live_on_the_next_call(made, system, detect):
    text = "Anna Meier asked about QX-481"
    assert detect(made.key, text) == {}
    lists.add_entries(made.policy, system, deny("Meier, Anna"))
    assert detect(made.key, text) == {"Anna Meier": "CLIENT"}
    recognizers.save_recognizer(made.policy, system, Pattern(type="JOB", regex=r"QX-\d+"))
    assert detect(made.key, text) == {"Anna Meier": "CLIENT", "QX-481": "JOB"}
    return_to(made.policy, system, 2)
    assert detect(made.key, text) == {}


def test_every_version_reads_back_as_it_was(made, system):
    chance, policy = random.Random(7), made.policy
    history = {live_version(policy).number: {}}
    now = {}
    for _ in range(40):
        values = [f"word{n}" for n in chance.sample(range(12), chance.randint(1, 5))]
        kind, step = chance.choice(["CLIENT", "PARTY"]), chance.randrange(4)
        if step == 0:
            lists.add_entries(policy, system, deny(*values, type=kind))
            now = now | dict.fromkeys(values, kind)
        elif step == 1:
            lists.replace_list(policy, system, "deny", deny(*values, type=kind))
            now = dict.fromkeys(values, kind)
        elif step == 2:
            entries = versions.entries_of(live_version(policy))
            lists.remove_entries(policy, system, [e.id for e in entries if e.value in values])
            now = {value: named for value, named in now.items() if value not in values}
        else:
            return_to(policy, system, number := chance.choice(list(history)))
            now = history[number]
        assert history.setdefault(live_version(policy).number, now) == now
    newest = live_version(policy)
    for version in versions.published(policy).filter(number__in=history):
        was = history[version.number]
        assert denied(version) == was
        added = map(versions.entry_of, diff(version, newest).entries_added)
        assert {(entry.value, entry.type) for entry in added} == now.items() - was.items()


def test_a_version_copies_no_list_and_the_trail_holds_ids_alone(made, system, trail):
    policy = made.policy
    lists.add_entries(policy, system, deny(*(f"Hidden client {n}" for n in range(3000))))
    pattern = Pattern(type="JOB", regex=r"hidden-\d", examples=("hidden-1",))
    recognizers.save_recognizer(policy, system, pattern)
    server = RemoteAnalyzer(url="http://analyzer.invalid", key="hidden-key")
    recognizers.save_recognizer(policy, system, server)
    save_settings(policy, system, {"actions": {"CLIENT": "redact"}})
    return_to(policy, system, 3)
    with scopes_disabled():
        rows = [
            *ListEntry.objects.filter(policy=policy),
            *RecognizerConfig.objects.filter(policy=policy),
        ]
    assert len(rows) == 3002
    assert not any(b"idden" in bytes(row.encrypted) for row in rows)
    events = [row.details for row in trail(made.tenant, "policy.updated")]
    assert "idden" not in str(events)
    first = min(row.pk for row in rows[:3000])
    assert events[1]["after"]["entries_added"] == [f"{first}-{first + 2999}"]


def test_the_first_import_after_a_start_does_not_query_for_each_entry(made, system, monkeypatch):
    monkeypatch.setattr(ring, "_keys", {})
    with CaptureQueriesContext(connection) as queries:
        lists.add_entries(made.policy, system, deny(*(f"word{n}" for n in range(200))))
    assert len(queries) < 100


def test_replacing_one_type_leaves_the_others(made, system):
    policy = made.policy
    lists.add_entries(policy, system, deny("Nightjar", type="CODE_NAME") + deny("Quill"))
    lists.replace_list(policy, system, "deny", deny("Tasker", "nightjar"), of_type="CLIENT")
    assert denied(live_version(policy)) == {"Nightjar": "CODE_NAME", "Tasker": "CLIENT"}
    with pytest.raises(RiskyChangeError, match="deny list"):
        lists.replace_list(policy, system, "deny", [])


def test_a_full_list_can_be_replaced_but_not_grown(made, system, refusal, monkeypatch):
    monkeypatch.setattr(lists, "MAX_ENTRIES", 2)
    lists.add_entries(made.policy, system, deny("one1", "two2"))
    assert lists.replace_list(made.policy, system, "deny", deny("three3", "four4")) == (2, 2)
    assert "up to 2" in str(refusal(lists.add_entries, made.policy, system, deny("five5")))


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ({"tresholds": {}}, "Did you mean thresholds?"),
        ({"actions": {"CREDITCARD": "block"}}, "Did you mean CREDIT_CARD?"),
        ({"thresholds": {"NOBODY": 0.5}}, "has the type NOBODY"),
        ({"actions": {"person": "block"}}, "capitals"),
        ({"actions": {"PERSON": "hide"}}, "'tokenize'"),
        ({"types": dict.fromkeys(versions.Policy().built_in_types, False)}, "nothing at all"),
    ],
)
def test_a_bad_setting_names_its_cause(made, system, refusal, settings, words):
    assert words in str(refusal(save_settings, made.policy, system, settings, confirmed=True))
    assert made.policy.version == live_version(made.policy).number == 2


@pytest.mark.parametrize(
    ("fields", "words"),
    [
        ({"regex": "("}, "not valid"),
        ({"regex": "a", "examples": ["b"]}, "example 1"),
        ({"regex": "a", "score": 0.2}, "never find anything"),
    ],
)
def test_a_pattern_that_cannot_work_is_refused(made, system, refusal, fields, words):
    pattern = Pattern(type="JOB", **fields)
    assert words in str(refusal(recognizers.save_recognizer, made.policy, system, pattern))


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ({"apply_at_tiers": [2, 3]}, "verbatim to tier 4"),
        ({"preset": "code"}, "in clear: LOCATION, ORGANIZATION, PERSON"),
        ({"actions": {"IBAN": "block", "PERSON": "observe"}}, "in clear: PERSON"),
        ({"actions": {}}, "leave tier 1: IBAN"),
        ({"thresholds": {"PERSON": 0.99}}, "surest finds"),
        ({"unreadable_content": "allow"}, "leave unread"),
    ],
)
def test_weakening_a_policy_needs_confirming(make_project, system, settings, words):
    own = [{"value": "Quill", "type": "PERSON"}]
    policy = make_project({"actions": {"IBAN": "block"}, "deny": own}).policy
    with pytest.raises(RiskyChangeError, match=words):
        save_settings(policy, system, settings)
    save_settings(policy, system, settings, confirmed=True)
    return_to(policy, system, 2)
    with pytest.raises(RiskyChangeError, match=words):
        return_to(policy, system, 3)


def test_models_and_servers_are_the_platforms_choice(cast, refusal):
    policy, operator, admin = cast.made.policy, acting(cast.operator), acting(cast.admin)
    gliner = Gliner(model=f"org/{cast.tenant.slug}", labels={"ship": "SHIP"})
    assert "approve" in refusal(recognizers.save_recognizer, policy, operator, gliner)["model"]
    recognizers.approve_model(approval := ApprovedModel(model=gliner.model), admin)
    recognizers.save_recognizer(policy, operator, gliner)
    recognizers.withdraw_model(approval, admin)

    server = RemoteAnalyzer(url="http://analyzer.invalid")
    with pytest.raises(PermissionDenied):
        recognizers.save_recognizer(policy, operator, server)
    recognizers.save_recognizer(policy, admin, server)
    with_server = live_version(policy)
    recognizers.remove_recognizer(policy, operator, max(versions.recognizers_of(with_server)))
    with pytest.raises(PermissionDenied):
        return_to(policy, operator, with_server.number)


def test_a_shared_policy(made, system, detect, refusal):
    policy = made.policy
    save_project(second := Project(tenant=made.tenant, slug="sales"), system, policy)
    key = create_key(second, system)
    lists.add_entries(policy, system, deny("Nightjar"))
    assert detect(key, "Nightjar") == detect(made.key, "Nightjar") == {"Nightjar": "CLIENT"}
    delete_project(made.project, system)
    assert detect(key, "Nightjar") == {"Nightjar": "CLIENT"}
    assert "sales" in str(refusal(delete_policy, policy, system))


def test_a_draft_is_not_live_until_published(made, system, detect):
    policy, text = made.policy, "Nightjar, Quill, Tasker"
    first = drafts.add_to_draft(policy, system, *deny("Nightjar"))
    second = drafts.add_to_draft(policy, system, *deny("Quill"))
    lists.add_entries(policy, system, deny("Tasker"))
    assert [list(denied(first)), list(denied(second))] == [["Nightjar"], ["Nightjar", "Quill"]]
    assert list(detect(made.key, text)) == ["Tasker"]
    drafts.publish_draft(policy, system)
    assert list(detect(made.key, text)) == ["Nightjar", "Quill", "Tasker"]
    assert drafts.open_draft(policy) is None
