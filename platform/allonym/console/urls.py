"""Importing a module of pages registers them on the site."""

from importlib import import_module

from allonym.console.site import site

MODULES = [
    "accounts.login",
    "dashboard",
    "evaluation",
    "threads",
]

for module in MODULES:
    import_module(f"allonym.console.{module}")

urls = site.urls
