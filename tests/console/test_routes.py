"""Tries every route of routes.txt as each role, an outsider, a project's key and nobody."""

import re
from pathlib import Path

import pytest
from django.db import transaction
from django.test import Client
from django.urls import get_resolver, resolve

from tenants.tokens import create_token
from tests.cast import acting
from tests.console.visiting import visitor
from tests.console.world import CONFIDENTIAL, CREDENTIAL, OURS, World

RANKS = ["anyone", "user", "compliance", "operator", "owner", "platform"]
# The body is empty, so a write may well be refused as invalid, but not as forbidden.
PAST_THE_GUARD = (200, 201, 202, 204, 302, 400, 409)
METHODS = {"GET", "POST", "PUT", "PATCH", "DELETE"}

_lines = Path(__file__).with_name("routes.txt").read_text().splitlines()
_rows = [line.split() for line in _lines if line.startswith("/")]
TABLE = {path: dict(zip(rest[::2], rest[1::2], strict=True)) for path, *rest in _rows}
KEY_ROUTES = [path for path, methods in TABLE.items() if "key" in methods.values()]


@pytest.fixture(scope="module")
def world(make_cast, system, server):
    world = World(make_cast, system, server)
    with world.sharing(system):
        yield world


@pytest.fixture(scope="module")
def callers(world):
    """Two clients for each: one for the admin, and one that sends only a bearer token."""
    cast = world.cast

    def bearing(token):
        return Client(headers={"Authorization": f"Bearer {token}"})

    def clients(user, tenant):
        return visitor(user, tenant), bearing(create_token(acting(user)))

    return {
        "nobody": (Client(), Client()),
        "key": (bearing(cast.made.key), bearing(cast.made.key)),
        # An owner elsewhere, whose session even names this tenant.
        "outsider": clients(cast.outsider, cast.tenant),
        "compliance": clients(cast.compliance, cast.tenant),
        "operator": clients(cast.operator, cast.tenant),
        "owner": clients(cast.owner, cast.tenant),
        "platform": clients(cast.admin, cast.tenant),
    }


def served(patterns):
    for pattern in patterns:
        yield from served(pattern.url_patterns) if hasattr(pattern, "url_patterns") else [pattern]


def methods_of(view):
    if actions := getattr(view, "actions", None):
        return {method.upper() for method in actions} & METHODS
    kind = getattr(view, "view_class", None) or getattr(view, "cls", None)
    if kind is None or kind.__name__ == "RedirectView":
        return {"GET"}
    names = {name.upper() for name in kind.http_method_names if hasattr(kind, name)}
    # Django's own form views treat PUT as POST.
    return names & METHODS - ({"PUT"} if hasattr(kind, "form_valid") else set())


def test_the_table_has_every_route_and_every_method(world):
    views = {path: resolve(path.format(**vars(world))).func for path in TABLE}
    listed = set(views.values())
    missing = [p for p in served(get_resolver().url_patterns) if p.callback not in listed]
    assert not missing, "Add these to tests/console/routes.txt"
    assert {path: set(TABLE[path]) for path in TABLE} == {
        path: methods_of(view) for path, view in views.items()
    }


def is_allowed(who, least, path):
    if who in ("nobody", "key"):
        return least == "anyone"
    if who == "outsider":
        # A path that names nothing of ours leads to the outsider's own tenant.
        return least != "platform" and not re.search(r"\{(?!shared_)", path)
    return RANKS.index(who) >= RANKS.index(least)


def send(client, method, path, world, who):
    """Whatever the request changes is rolled back."""
    own = world.cast.other.tenant.slug if who == "outsider" else world.tenant
    form = {"data": f"tenant={own}", "content_type": "application/x-www-form-urlencoded"}
    body = (
        form if path.startswith("/admin/") else {"data": "{}", "content_type": "application/json"}
    )
    if method == "GET":
        response = client.get(path)
        return response, response.getvalue().decode(errors="replace")
    with transaction.atomic():
        response = client.generic(method, path, **body)
        transaction.set_rollback(True)
    return response, response.getvalue().decode(errors="replace")


@pytest.mark.parametrize("path", KEY_ROUTES)
def test_a_keys_route_admits_no_user(path, world, callers):
    [method] = TABLE[path]
    for who, (browser, script) in callers.items():
        if who != "key":
            cookies = "; ".join(
                f"{name}={cookie.value}" for name, cookie in browser.cookies.items()
            )
            bearer = script.defaults.get("HTTP_AUTHORIZATION", "")
            assert world.call(method, path, {"Cookie": cookies, "Authorization": bearer}, {}) == 401


@pytest.mark.parametrize("path", [path for path in TABLE if path not in KEY_ROUTES])
def test_route(path, world, callers):
    address = path.format(**vars(world))
    for method, least in TABLE[path].items():
        for who, (browser, script) in callers.items():
            if least == "anyone" and who != "nobody":
                continue
            # A token may not create another.
            client = browser if path.startswith(("/admin/", "/api/tokens/")) else script
            response, text = send(client, method, address, world, who)
            status, case = response.status_code, f"{method} as {who}"
            to_login = response.get("Location", "").startswith("/admin/login/?next=")
            if is_allowed(who, least, path):
                fine = (200,) if method == "GET" and least != "anyone" else PAST_THE_GUARD
                assert status in fine and not to_login, case
            elif who in ("nobody", "key"):
                assert to_login or status == 401, case
            else:
                assert status in (403, 404), case
            check_what_is_shown(text, who, world, case)


def check_what_is_shown(text, who, world, case):
    hidden = [CREDENTIAL, world.cast.made.key, "<script>alert" * text.lstrip().startswith("<")]
    if who in ("nobody", "key", "outsider", "compliance"):
        hidden += CONFIDENTIAL
    if who in ("nobody", "key", "outsider"):
        hidden += [OURS, world.tenant]
    assert [value for value in hidden if value and value in text] == [], case
