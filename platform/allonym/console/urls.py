"""Importing a module of pages registers them on the site."""

from importlib import import_module

from allonym.console.site import site

MODULES = [
    "accounts.account",
    "accounts.login",
    "accounts.users",
    "dashboard",
    "evaluation",
    "playground.pages",
    "policies.importing",
    "policies.lists",
    "policies.policies",
    "policies.recognizers",
    "policies.versions",
    "projects.keys",
    "projects.projects",
    "routing.providers",
    "routing.routes",
    "tenancy.members",
    "tenancy.tenants",
    "threads",
    "trail",
]

for module in MODULES:
    import_module(f"allonym.console.{module}")

urls = site.urls
