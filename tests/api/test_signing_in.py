"""Which role may call which route is in the table of tests/console/routes.txt."""

import re

from django.test import Client

from tenants.models import PersonalToken
from tenants.tokens import create_token
from tests.cast import acting


def status(http, secret):
    return http.get("/api/me/", headers={"Authorization": f"Bearer {secret}"}).status_code


def test_a_token_acts_with_its_users_roles_until_it_is_revoked(http, cast, api_as):
    secret = create_token(acting(cast.operator))
    row = PersonalToken.objects.get(prefix=secret[:12])
    assert secret[12:] not in str(vars(row))
    operator = api_as(cast.operator)
    assert operator("GET", "/api/me/")["roles"] == {cast.tenant.slug: "operator"}
    api_as(cast.owner)("DELETE", f"/api/tokens/{row.pk}/", expect=404)
    assert status(http, secret) == 200
    operator("DELETE", f"/api/tokens/{row.pk}/", expect=204)
    assert status(http, secret) == 401


def test_what_does_not_sign_in(http, cast):
    secret = create_token(acting(cast.owner))
    assert status(http, cast.made.key) == status(http, secret[:12] + "x" * 40) == 401
    detect = http.post("/v1/detect", json={"text": "x"}, headers={"x-api-key": secret})
    assert detect.status_code == 401
    cast.owner.is_active = False
    cast.owner.save()
    assert status(http, secret) == 401


def test_only_a_session_creates_tokens_and_it_needs_its_csrf_token(http, cast, api):
    api("POST", "/api/tokens/", {}, expect=403)
    client = Client(enforce_csrf_checks=True)
    client.force_login(cast.owner, "django.contrib.auth.backends.ModelBackend")
    assert client.post("/api/tokens/", {}, "application/json").status_code == 403
    client.cookies["csrftoken"] = csrf = "a" * 32
    made = client.post("/api/tokens/", {}, "application/json", headers={"X-CSRFToken": csrf})
    assert "no-store" in made["Cache-Control"]
    assert status(http, made.json()["token"]) == 200


def test_the_docs_page_loads_everything_from_this_server(http):
    page = http.get("/api/", headers={"Accept": "text/html"}).text
    links = re.findall(r'(?:src|href)="([^"]+)"', page)
    assert len(links) >= 4
    assert all(link[0] in "/?" and link[1] != "/" for link in links)
    assert [http.get(link).status_code for link in links] == [200] * len(links)
    assert "<script>" not in page
