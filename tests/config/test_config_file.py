import io
import re
import subprocess
import sys
import uuid
from pathlib import Path

import pytest
from django.core.management import CommandError, call_command
from django.db import transaction

from allonym.config_file import ConfigError, apply_config
from allonym.config_file.loading import load
from anonymization.engine.policy import Policy
from anonymization.policies import lists
from anonymization.policies.editing import save_settings
from anonymization.policies.versions import Entry, live_version, policy_of, read_version
from anonymization.snapshots import project_snapshot
from tenants import projects, providers, tenancy
from tenants.access import project_at
from tenants.models import Tenant

MANUAL = Path(__file__).parents[2] / "docs" / "configuration.md"
CLOUD = "{name: cloud, base_url: 'https://llm.invalid/v1', tier: 4"


@pytest.fixture
def slug():
    return f"t{uuid.uuid4().hex[:12]}"


@pytest.fixture
def apply(slug, system):
    """Applies the keys of one tenant, and returns what was not left unchanged."""

    def call(keys):
        document = load(io.BytesIO(f"tenants: [{{slug: {slug}, {keys}}}]".encode()))
        return [name for name, saved in apply_config(document, system) if saved[0] != "unchanged"]

    return call


def policy_at(path):
    return read_version(live_version(policy_of(project_at(path))))


def test_the_manuals_examples_apply_and_then_change_nothing(system):
    examples = re.findall(r"```yaml\n(.*?)```", MANUAL.read_text(), re.DOTALL)
    assert len(examples) > 1
    with transaction.atomic():  # they share providers, which other tests must not see
        for example in examples:
            document = load(io.BytesIO(example.encode()))
            assert {saved.outcome for _, saved in apply_config(document, system)} != {"unchanged"}
            assert {saved.outcome for _, saved in apply_config(document, system)} == {"unchanged"}
        transaction.set_rollback(True)


def test_the_manual_has_every_key():
    keys = {*Policy.model_fields, *projects.FIELDS, *providers.FIELDS, *tenancy.FIELDS}
    assert {key for key in keys if f"`{key}`" not in MANUAL.read_text()} == set()


def test_the_commands_reach_a_running_server(process_env, slug, detect, trail):
    def allonym(*arguments, given=None):
        command = [sys.executable, "-m", "allonym", *arguments]
        options = {"env": process_env, "text": True, "capture_output": True, "check": True}
        return subprocess.run(command, input=given, **options).stdout

    policy = "{deny: [{value: Nightjar, type: CODE_NAME}], actions: {CREDIT_CARD: block}}"
    allonym(
        "apply",
        "-",
        given=f"tenants: [{{slug: {slug}, projects: [{{slug: a, policy: {policy}}}]}}]",
    )
    key = allonym("key", "create", f"{slug}/a")
    assert re.fullmatch(r"alk_\w+\n", key)
    assert detect(key.strip(), "Ship nightjar") == {"nightjar": "CODE_NAME"}
    assert trail(Tenant(slug=slug), "key.created")[0].actor.startswith("cli")
    explained = call_command("explain", f"{slug}/a", stdout=io.StringIO())
    assert re.search(r"^CREDIT_CARD +block", explained, re.MULTILINE)
    assert re.search(r"^CODE_NAME +tokenize", explained, re.MULTILINE)
    with pytest.raises(CommandError, match=r"has no project 'b'\. It has: a"):
        call_command("key", "create", f"{slug}/b")


def test_a_dry_run_saves_nothing(database, slug, tmp_path):
    (file := tmp_path / "allonym.yaml").write_text(f"tenants: [{{slug: {slug}}}]")
    call_command("apply", "--dry-run", str(file), stdout=(out := io.StringIO()))
    assert f"tenant {slug}: created" in out.getvalue()
    assert not Tenant.objects.filter(slug=slug).exists()


@pytest.mark.parametrize(
    ("keys", "words"),
    [
        ("projects: [{slug: a, priviledged: true}]", "Did you mean privileged?"),
        ("projects: [{slug: a, privileged: 'no'}]", "projects[0].privileged: This must be true"),
        ("projects: [{slug: a, privileged: true, minimum_inference_tier: 3}]", "acknowledge_verb"),
        ("projects: [{slug: a, minimum_inference_tier: 0}]", "minimum_inference_tier"),
        ("projects: [{slug: a}, {slug: a}]", "is there twice"),
        ("projects: [{slug: a, policy: {alow: [Ford]}}]", "Did you mean allow?"),
        ("projects: [{slug: a, policy: {allow: Ford}}]", "policy.allow"),
        ("projects: [{slug: a, policy: {deny: [{value: x, typ: Y}]}}]", "Did you mean type?"),
        ("projects: [{slug: a, policy: {deny: [x, '--']}}]", "policy.deny.value: Entry 2"),
        ("projects: [{slug: a, policy: {patterns: [{type: A, regex: (}]}}]", "patterns[0].regex"),
        ("projects: [{slug: a, policy: firm}]", "no policy named 'firm'"),
        ("providers: [{name: cloud, base_url: 'https://llm.invalid'}]", "never guessed"),
        (f"providers: [{CLOUD}, api_key: hidden}}]", "api_key_env"),
        (f"providers: [{CLOUD}, api_key_env: sk-hidden}}]", "never the key"),
        (f"providers: [{CLOUD}}}], models: [{{name: m, targets: []}}]", "1 to 10 targets"),
        ("models: [{name: m, targets: [{provider: clod}]}]", "no provider 'clod'"),
        ("name: hidden, name: hidden", "Line 1 is not valid YAML: a key is there twice"),
    ],
)
def test_a_bad_file_names_place_and_cause_and_changes_nothing(apply, slug, trail, keys, words):
    with pytest.raises(ConfigError) as raised:
        apply(keys)
    assert words in str(raised.value)
    assert "hidden" not in str(raised.value)
    assert not Tenant.objects.filter(slug=slug).exists()
    assert trail(Tenant(slug=slug)) == []


def test_values_keep_their_spelling(apply, slug):
    provider = f"{CLOUD}, country: NO, query: {{api-version: 2024-10-21, v: 2}}}}"
    target = "{provider: cloud, input_price: 0.1, output_price: 10}"
    keys = f"providers: [{provider}], models: [{{name: claude-*, targets: [{target}]}}]"
    apply(keys := f"{keys}, projects: [{{slug: a}}]")
    assert apply(keys) == []
    [target] = project_snapshot(project_at(f"{slug}/a")).project.route("claude-x").targets
    assert dict(target.provider.query) == {"api-version": "2024-10-21", "v": "2"}
    assert (target.provider.country, str(target.input_price)) == ("NO", "0.100000")


def test_a_file_undoes_what_it_set_and_nothing_else(apply, slug, system):
    keys = "allow: [Ford], deny: [Nightjar], preset: swiss, patterns: [{type: A, regex: q}]"
    apply(f"projects: [{{slug: a, allow_opt_out: true, policy: {{{keys}}}}}]")
    project = project_at(f"{slug}/a")
    lists.add_entries(policy_of(project), system, [Entry("deny", "Quill")])
    save_settings(policy_of(project), system, {"actions": {"IBAN": "block"}})
    project.tenant.legal_hold = True
    tenancy.save_tenant(project.tenant, system)

    apply("projects: [{slug: a}]")
    project = project_at(f"{slug}/a")
    assert (project.allow_opt_out, project.tenant.legal_hold) == (False, True)
    assert policy_at(project.path) == Policy(deny=[{"value": "Quill"}], actions={"IBAN": "block"})


def test_emptying_the_deny_list_is_recorded_as_a_risk(apply, slug, trail):
    apply("projects: [{slug: a, policy: {deny: [Nightjar, Quill]}}]")
    apply("projects: [{slug: a, policy: {deny: [Quill]}}]")
    apply("projects: [{slug: a}]")
    risks = [row.details["risks"] for row in trail(Tenant(slug=slug), "policy.updated")]
    assert risks == [[], [], ["No entry replaces the 1 that go off the deny list."]]


def test_moving_between_a_shared_policy_and_ones_own(apply, slug):
    firm = "policies: [{name: firm, deny: [Nightjar]}]"
    apply(shared := f"{firm}, projects: [{{slug: a, policy: firm}}, {{slug: b, policy: firm}}]")
    assert apply(shared) == []
    apart = f"{firm}, projects: [{{slug: a, policy: {{allow: [Ford]}}}}, {{slug: b, policy: firm}}]"
    apply(apart)
    assert apply(apart) == []
    assert policy_at(f"{slug}/a") == Policy(allow=["Ford"])
    assert policy_at(f"{slug}/b") == Policy(deny=[{"value": "Nightjar"}])
