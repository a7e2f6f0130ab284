import time

import openai
import pytest
from playwright.sync_api import expect

from anonymization.policies import versions

SELECT = """(element, word) => {
    const node = [...element.childNodes].find((child) => child.data?.includes(word));
    const range = document.createRange();
    range.setStart(node, node.data.indexOf(word));
    range.setEnd(node, node.data.indexOf(word) + word.length);
    const { left, right, top, height } = range.getBoundingClientRect();
    return [left + 1, right - 1, top + height / 2];
}"""


@pytest.fixture
def cast(make_cast, provider, log_in):
    cast = make_cast(
        policy={"preset": "code"},
        providers=[provider.config()],
        models=[{"name": "smart", "targets": [{"provider": "cloud"}]}],
    )
    log_in(cast.operator)
    return cast


def test_allowing_and_denying_in_the_playground_change_the_next_call(page, cast, server, provider):
    text = "🧾🧾 <img src=x> Ask help@example.org about quillwort today."
    client = openai.OpenAI(base_url=f"{server}/v1", api_key=cast.made.key)

    def is_sent_within_a_second(expected):
        expect(page.locator("#sent")).to_have_text(expected)
        deadline = time.monotonic() + 1
        while True:
            late = time.monotonic() > deadline
            client.chat.completions.create(
                model="smart", messages=[{"role": "user", "content": text}]
            )
            if provider.last.body["messages"][-1]["content"] == expected or late:
                return provider.last.body["messages"][-1]["content"] == expected

    page.goto("/admin/playground/")
    page.get_by_label("Your text").fill(text)
    assert is_sent_within_a_second(text.replace("help@example.org", "[EMAIL_ADDRESS_1]"))

    page.locator("#finds mark").click()
    page.get_by_role("button", name="Always allow it").click()
    assert is_sent_within_a_second(text)

    left, right, middle = page.locator("#finds").evaluate(SELECT, "quillwort")
    page.mouse.move(left, middle)
    page.mouse.down()
    page.mouse.move(right, middle)
    page.mouse.up()
    page.get_by_role("button", name="Always mask it").click()
    assert is_sent_within_a_second(text.replace("quillwort", "[CONFIDENTIAL_1]"))
    expect(page.locator("#rows")).to_contain_text("deny_list")

    page.get_by_role("button", name="Undo").click()
    assert is_sent_within_a_second(text)
    assert "quillwort" not in page.evaluate("JSON.stringify([localStorage, sessionStorage])")


def test_a_preset_a_pattern_and_an_import(page, cast):
    policy = cast.made.policy
    page.goto(f"/admin/anonymization/storedpolicy/{policy.pk}/")
    page.get_by_label("Everything but organizations").check()
    expect(page.get_by_label("Names of people")).to_be_checked()
    page.get_by_role("button", name="Save").click()

    page.get_by_role("link", name="Recognizers").click()
    page.get_by_role("link", name="Add a pattern").click()
    page.get_by_label("Type").fill("client code")
    page.get_by_label("It must match").fill("our CL-204")
    page.get_by_label("Regular expression").fill(r"CL-(\d")
    expect(page.locator("#trial")).to_contain_text("not valid")
    page.get_by_label("Regular expression").fill(r"CL-\d+")
    expect(page.locator("#trial mark")).to_have_text("CL-204")
    page.get_by_role("button", name="Save").click()

    page.get_by_role("link", name="Deny list").click()
    page.get_by_role("link", name="Import").click()
    file = {"name": "clients.csv", "mimeType": "text/csv", "buffer": b"name\nSummer\nVerdane\n"}
    page.get_by_label("A CSV or Excel file").set_input_files(file)
    expect(page.locator("#preview .al-warn")).to_contain_text("Summer")
    page.get_by_role("button", name="Import 2 entries").click()
    page.get_by_label("Search").fill("verd")
    expect(page.locator("#entries label")).to_have_text(["Verdane"])

    live = versions.read_version(versions.live_version(policy))
    assert (live.preset, live.types, live.own_types) == (
        "swiss",
        {},
        {"CLIENT_CODE", "CONFIDENTIAL"},
    )
