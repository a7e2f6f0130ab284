"""One Chromium for the run, and pages that fail their test on a console error."""

import os
import shutil

import pytest
from django.conf import settings
from django.test import Client
from playwright.sync_api import sync_playwright


@pytest.fixture(scope="package")
def browser():
    """Playwright runs an event loop in this thread for as long as tests/browser lasts."""
    chromium = next(filter(None, map(shutil.which, ["chromium", "chromium-browser"])), None)
    if chromium is None:
        if os.environ.get("CI"):
            pytest.fail("CI must have Chromium on PATH.")
        pytest.skip("The browser tests need Chromium on PATH.")
    with pytest.MonkeyPatch.context() as patch, sync_playwright() as playwright:
        patch.setenv("DJANGO_ALLOW_ASYNC_UNSAFE", "1")
        running = playwright.chromium.launch(executable_path=chromium)
        yield running
        running.close()


@pytest.fixture
def page(browser, server):
    """A page whose relative URLs lead to the real server."""
    context = browser.new_context(base_url=server, viewport={"width": 1400, "height": 900})
    context.set_default_timeout(20_000)
    page = context.new_page()
    page.errors = []
    page.on("console", lambda line: line.type == "error" and page.errors.append(line.text))
    page.on("pageerror", lambda error: page.errors.append(str(error)))
    yield page
    context.close()
    assert page.errors == []


@pytest.fixture
def log_in(page, server):
    """`log_in(user)` gives the page that user's session, without the login form."""

    def log_in(user):
        client = Client()
        client.force_login(user)
        name = settings.SESSION_COOKIE_NAME
        cookie = {"name": name, "value": client.cookies[name].value, "url": server}
        page.context.add_cookies([cookie])

    return log_in
