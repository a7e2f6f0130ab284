"""From an upload to a published fix, and the review of a document with no labels."""

import threading

import pytest
from django.db import connection
from django_scopes import scope
from playwright.sync_api import expect

from anonymization.evaluation.models import StoredDocument
from anonymization.evaluation.storage import open_document
from tests.evaluation.conftest import POLICY, work

expect.set_options(timeout=20_000)

SPREADSHEET = """\ufeffText;Person;Projekt\r
"Ada Lind leitet Quillwort; Fragen an help@example.org.";Ada Lind;Quillwort\r
<b>Quillwort</b> startet im Mai.;;Quillwort\r
"""


@pytest.fixture
def operator(make_cast, log_in):
    cast = make_cast(policy=POLICY)
    log_in(cast.operator)
    return cast


def upload(page, name, text):
    page.goto("/admin/corpora/")
    page.get_by_role("link", name="New corpus").click()
    page.get_by_label("Name").fill("Letters")
    file = {"name": name, "mimeType": "text/plain", "buffer": text.encode()}
    page.get_by_label("Files").set_input_files(file)
    page.get_by_role("button", name="Upload and preview").click()


def finish_runs(page):
    expect(page.get_by_text("Waiting for a worker")).to_be_visible()
    worker = threading.Thread(target=lambda: (work(), connection.close()))
    worker.start()
    worker.join()


def detected(page, key, text):
    answer = page.request.post("/v1/detect", data={"text": text}, headers={"x-api-key": key})
    return [entity["type"] for entity in answer.json()["entities"]]


def select(page, word):
    page.evaluate(
        """(word) => {
            const shown = document.querySelector("highlighted-text");
            const node = [...shown.childNodes].find((child) => child.data?.includes(word));
            const start = node.data.indexOf(word);
            getSelection().setBaseAndExtent(node, start, node, start + word.length);
            shown.dispatchEvent(new PointerEvent("pointerup", { bubbles: true }));
        }""",
        word,
    )


def test_from_an_upload_to_a_published_fix(page, operator):
    upload(page, "letters.csv", SPREADSHEET)
    expect(page.get_by_label("Type for PROJEKT")).to_have_value("PROJEKT")
    page.get_by_role("button", name="Import 2 documents").click()
    page.get_by_role("button", name="Run", exact=True).click()
    finish_runs(page)
    expect(page.locator("#leak-rate b")).to_have_text("66.7%")
    expect(page.locator("chart-view canvas")).to_have_count(2)

    page.get_by_role("link", name="Misses").click()
    page.get_by_role("link", name="2 times").click()
    expect(page.get_by_text("<b>Quillwort</b> startet im Mai.")).to_be_visible()
    page.get_by_role("button", name="Deny").first.click()
    expect(page.get_by_text("In the draft", exact=True)).to_have_count(2)
    assert detected(page, operator.made.key, "Quillwort") == []

    page.get_by_role("button", name="Run the draft").click()
    finish_runs(page)
    page.get_by_role("link", name="See what was gained and lost").click()
    expect(page.locator("header", has_text="Leaks closed")).to_contain_text("2")
    page.get_by_role("link", name="Review and publish").click()
    page.get_by_role("button", name="Publish").click()
    expect(page.get_by_text("is live.")).to_be_visible()
    page.wait_for_timeout(1000)  # a change reaches the relay within a second
    assert detected(page, operator.made.key, "Quillwort") == ["PROJEKT"]


def test_a_person_corrects_what_the_policy_suggests(page, operator):
    upload(page, "mail.txt", "🧾 Ada Lind met Jorun.\r\nAsk help@example.org, Jorun or Joruna.")
    page.get_by_role("button", name="Import 1 document").click()
    page.get_by_role("link", name="Start reviewing").click()
    page.locator("mark", has_text="help@example.org").click()
    page.get_by_role("button", name="Remove the label").click()
    select(page, "Jorun")
    page.get_by_label("Type", exact=True).select_option("")
    page.get_by_label("Your own type").fill("site manager")
    page.get_by_role("button", name="Label", exact=True).click()
    page.get_by_role("button", name="Mark as reviewed").click()
    expect(page.get_by_text("over 1 labelled document")).to_be_visible()

    with scope(tenant=operator.tenant):
        _, _, text, labels = open_document(StoredDocument.objects.get())
    assert [(text[label.start : label.end], label.type) for label in labels] == [
        ("Ada Lind", "PERSON"),
        *[("Jorun", "SITE_MANAGER")] * 2,
    ]


def test_the_playground_saves_its_text_with_the_finds_as_labels(page, operator):
    page.goto("/admin/playground/")
    page.locator("textarea").first.fill("Ask Ada Lind today.")
    expect(page.locator("#finds mark")).to_have_text(["Ada Lind"])
    page.get_by_role("button", name="Save to this corpus").click()
    page.get_by_role("link", name="Open the document").click()
    expect(page.locator("#labelled mark")).to_have_text(["Ada Lind"])
    expect(page.get_by_text("Reviewed", exact=True)).to_be_visible()
