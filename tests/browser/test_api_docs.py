import pytest
from playwright.sync_api import expect


@pytest.mark.parametrize(
    ("system", "chosen", "dark"),
    [("dark", "auto", True), ("light", "dark", True), ("dark", "light", False)],
)
def test_the_api_reference_has_the_admins_theme(page, system, chosen, dark):
    page.emulate_media(color_scheme=system)
    page.add_init_script(f"localStorage.adminTheme = '\"{chosen}\"'")
    page.goto("/api/")
    expect(page.locator("html.dark-mode")).to_have_count(int(dark))
    page.wait_for_selector(".opblock")
