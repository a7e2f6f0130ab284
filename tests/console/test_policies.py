import io

import openpyxl
import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from allonym.console.policies.settings_form import SettingsForm, describe_setting
from anonymization.engine.policy import Policy
from anonymization.models import ApprovedModel
from anonymization.policies import versions
from tests.console.visiting import confirm, errors, post_json, submit, visitor


def live(cast):
    return versions.read_version(versions.live_version(cast.made.policy))


def denied(cast):
    return sorted((entry.value, entry.type) for entry in live(cast).deny)


def workbook(*rows):
    book, file = openpyxl.Workbook(), io.BytesIO()
    for row in rows:
        book.active.append(row)
    book.save(file)
    return file.getvalue()


def test_the_form_and_the_diff_cover_every_setting():
    form = SettingsForm(policy=Policy(), own_types=())
    assert {*form.options, "types", "thresholds", "actions"} == set(versions.SETTINGS)
    for name, value in Policy().model_dump(mode="json", include=set(form.options)).items():
        assert "_" not in describe_setting(name, value, value)


def test_the_table_of_types_saves_only_what_differs_from_the_preset(cast, operator, policy_page):
    changes = {"on_PERSON": "on", "threshold_IBAN": "0.2", "action_SECRET": "block"}
    submit(operator, policy_page, memory_ttl_seconds=86400, **changes)
    policy = live(cast)
    assert policy.types == {"PERSON": True}
    assert (policy.thresholds, policy.actions) == ({"IBAN": 0.2}, {"SECRET": "block"})
    assert policy.memory_ttl_seconds == 86400
    assert "threshold_IBAN" in errors(submit(operator, policy_page, threshold_IBAN="2"))


def test_masking_off_at_an_external_tier_needs_confirming(cast, operator, policy_page):
    asked = submit(operator, policy_page, apply_at_tiers=[2, 3, 5], on_IBAN=None)
    assert "will go verbatim to tier 4 (a standard commercial API)" in asked.text
    assert "will leave in clear: IBAN" in asked.text
    assert live(cast).apply_at_tiers == (2, 3, 4, 5)
    confirm(operator, asked)
    assert live(cast).apply_at_tiers == (2, 3, 5)


def test_a_form_that_is_out_of_date_does_not_undo_a_colleagues_change(cast, operator, policy_page):
    opened = operator.get(policy_page)
    submit(visitor(cast.owner), policy_page, action_IBAN="block")
    assert "meanwhile" in errors(submit(operator, opened, fuzzy_linking="on"))["__all__"]


def test_entries_are_added_searched_and_removed(cast, operator, policy_page):
    page = f"{policy_page}lists/deny/"
    submit(operator, page, value="Nightjar", type="code name")
    submit(operator, page, value="Müller <b>AG</b>")
    assert denied(cast) == [("Müller <b>AG</b>", "CONFIDENTIAL"), ("Nightjar", "CODE_NAME")]
    assert "value" in errors(submit(operator, page, value="--"))

    found = operator.post(f"{page}search/", {"search": "MULLER"})
    assert "Müller &lt;b&gt;AG" in found.text
    operator.post(f"{page}remove/", {"entry": [entry.id for entry in found.context["entries"]]})
    assert denied(cast) == [("Nightjar", "CODE_NAME")]


@pytest.mark.parametrize(
    "content",
    [
        b'value,type\n"Meier, Anna",PERSON\nSummer,\n',
        "Clients\r\n\r\nName;Typ\r\nMeier, Anna;person\r\n;\r\nSummer;\r\n".encode("utf-8-sig"),
        workbook(["Name", "Type"], ["Meier, Anna", "PERSON"], [], ["Summer"]),
        "Meier, Anna\tPERSON\r\n\r\n  Summer \r\nsummer",
    ],
    ids=["csv", "windows", "xlsx", "pasted"],
)
def test_an_import_is_previewed_and_reads_the_same_in_each_form(
    cast, operator, policy_page, content
):
    def fields():
        pasted = isinstance(content, str)
        source = {"lines": content} if pasted else {"file": SimpleUploadedFile("list", content)}
        return source | {"mode": "add", "type": "client"}

    preview = operator.post(f"{policy_page}lists/deny/import/preview/", fields())
    assert (preview.context["new"], preview.context["preview"].everyday) == (2, ["Summer"])
    assert denied(cast) == []
    operator.post(f"{policy_page}lists/deny/import/", fields())
    assert denied(cast) == [("Meier, Anna", "PERSON"), ("Summer", "CLIENT")]


def test_an_export_is_inert_in_a_spreadsheet_and_can_replace_the_list(cast, operator, policy_page):
    page = f"{policy_page}lists/deny/"
    submit(operator, page, value="=cmd|calc")
    exported = operator.get(f"{page}export/").content
    assert b"\n=" not in exported
    submit(operator, page, value="Later")

    def fields():
        return {"file": SimpleUploadedFile("deny.csv", exported), "mode": "replace"}

    assert "1 will be removed" in operator.post(f"{page}import/preview/", fields()).text
    operator.post(f"{page}import/", fields())
    assert denied(cast) == [("=cmd|calc", "CONFIDENTIAL")]


def test_a_pattern_is_held_to_its_examples_and_can_be_changed(cast, operator, policy_page):
    add = f"{policy_page}recognizers/add/pattern/"
    fields = {"type": "client code", "examples": "CL-123\r\nCL-456", "near_misses": "CL-1"}
    assert "near miss 1" in errors(submit(operator, add, regex=r"CL-\d+", **fields))["regex"]
    submit(operator, add, regex=r"CL-\d{3}", **fields)
    [row] = versions.recognizers_of(versions.live_version(cast.made.policy))
    submit(operator, f"{policy_page}recognizers/{row}/", score="0.9")
    [pattern] = live(cast).patterns
    assert (pattern.type, pattern.score, len(pattern.examples)) == ("CLIENT_CODE", 0.9, 2)
    assert "on_CLIENT_CODE" in operator.get(policy_page).text


def test_a_pattern_is_tried_in_code_points_and_its_faults_are_named(operator):
    def tried(**body):
        return post_json(operator, "/admin/patterns/try/", **body).json()

    near_miss, sample = tried(regex=r"CL-\d+", near_misses="CL-1", sample="🧾 ＣL-22")["lines"]
    assert not near_miss["right"]
    assert [(span["start"], span["end"]) for span in sample["spans"]] == [(2, 7)]
    assert "not valid" in tried(regex="(")["problem"]


def test_an_operator_picks_only_an_approved_gliner_model(cast, operator, policy_page):
    add, model = f"{policy_page}recognizers/add/gliner/", f"models/{cast.tenant.slug}"
    labels = "illness = condition\njob title"
    assert "model" in errors(submit(operator, add, model=model, labels=labels))

    admin = visitor(cast.admin)
    submit(admin, "/admin/anonymization/approvedmodel/add/", model=model, revision="abc")
    submit(operator, add, model=f"{model}@abc", labels=labels)
    [config] = live(cast).recognizers
    assert (config.model, config.revision) == (model, "abc")
    assert config.labels == {"illness": "CONDITION", "job title": "JOB_TITLE"}

    approval = ApprovedModel.objects.filter(model=model)
    submit(admin, f"/admin/anonymization/approvedmodel/{approval.get().pk}/")
    assert not approval.exists()


def test_a_presidio_servers_key_stays_stored_and_unseen(cast, policy_page):
    admin = visitor(cast.admin, cast.tenant)
    fields = {"url": "http://127.0.0.1:9", "key": "the-shared-key"}
    submit(admin, f"{policy_page}recognizers/add/presidio/", **fields)
    [row] = versions.recognizers_of(versions.live_version(cast.made.policy))
    assert "the-shared-key" not in admin.get(f"{policy_page}recognizers/{row}/").text
    submit(admin, f"{policy_page}recognizers/{row}/", language="de")
    [config] = live(cast).recognizers
    assert (config.language, config.key.get_secret_value()) == ("de", "the-shared-key")


def test_a_version_shows_its_diff_and_one_click_returns_to_it(cast, operator, policy_page):
    first = cast.made.policy.version
    submit(operator, policy_page, action_IBAN="block")
    submit(operator, f"{policy_page}lists/deny/", value="Nightjar")
    pages = [operator.get(f"{policy_page}versions/{first + n}/").text for n in (1, 2)]
    assert "Action for IBAN: tokenize → block" in pages[0]
    assert "Deny list: Nightjar (CONFIDENTIAL)" in pages[1]

    asked = operator.post(f"{policy_page}versions/{first}/")
    confirm(operator, asked)
    assert (live(cast).actions, denied(cast), cast.made.policy.version) == ({}, [], first + 3)


def test_a_policy_in_use_offers_no_deletion(cast, operator, policy_page):
    shown = operator.get(f"{policy_page}delete/").text
    assert f"Give these projects another policy first: {cast.project}." in shown
    assert ">Delete</button>" not in shown


def test_a_page_s_crumb_has_the_name_of_its_list(cast):
    page = visitor(cast.admin).get("/admin/anonymization/approvedmodel/add/")
    assert [label for label, _ in page.context["crumbs"]] == ["GLiNER models"]
