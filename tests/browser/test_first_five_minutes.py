"""The real pages, the real tagger and the official SDK, against a provider on loopback."""

import uuid

import openai
from django.contrib.auth.models import User
from playwright.sync_api import expect

from tests.cast import PASSWORD

TEXT = "Write to Wren Halloway at wren.halloway@example.org."
MASKED = "Write to [PERSON_1] at [EMAIL_ADDRESS_1]."


def test_from_the_login_page_to_a_protected_call(page, server, provider):
    name = f"first-{uuid.uuid4().hex[:8]}"
    User.objects.create_superuser(name, password=PASSWORD)

    def press(label):
        page.get_by_role("button", name=label, exact=True).click()

    def follow(label):
        page.get_by_role("link", name=label, exact=True).click()

    page.goto("/")
    page.get_by_label("Username").fill(name)
    page.get_by_label("Password").fill(PASSWORD)
    press("Log in")

    follow("Tenants")
    follow("Add tenant")
    page.get_by_label("Name", exact=True).fill(name)
    press("Save")

    follow("Add a provider")
    page.get_by_label("Name", exact=True).fill("cloud")
    page.get_by_label("Base URL").fill(provider.config()["base_url"])
    page.get_by_label("API key", exact=True).fill("sk-of-the-provider")
    page.get_by_label("a standard commercial API").check()
    press("Save")

    follow("Add a model route")
    page.get_by_label("Model name").fill("smart")
    press("Save")

    expect(page.locator("#next-steps .al-primary")).to_have_text("Add a project")
    follow("Add a project")
    page.get_by_label("Name", exact=True).fill("Customer support")
    press("Create project")
    expect(page.locator("#outlook")).to_contain_text("Masked")

    follow("Try it")
    page.get_by_label("Your text").fill(TEXT)
    expect(page.locator("#sent")).to_have_text(MASKED, timeout=60_000)
    press("Send")
    expect(page.locator("#answer")).to_have_text(TEXT)
    assert provider.last.body["messages"][-1]["content"] == MASKED

    follow("Create a key")
    press("Create key")
    key = page.locator("#secret pre").inner_text()
    page.reload()
    assert key not in page.content()

    with openai.OpenAI(base_url=f"{server}/v1", api_key=key) as client:
        messages = [{"role": "user", "content": TEXT}]
        answer = client.chat.completions.create(model="smart", messages=messages)
    assert answer.choices[0].message.content == TEXT
    assert [r.body["messages"][-1]["content"] for r in provider.received] == [MASKED] * 2

    follow("Dashboard")
    expect(page.get_by_role("img", name="Finds by type")).to_be_visible()
    expect(page.locator("#next-steps")).to_have_count(0)
