import base64
import re
import time
import uuid

import pytest
from django.contrib.auth.models import User
from django.test import Client

from allonym.console.accounts.second_factor import generator
from allonym.models import SecondFactor
from audit.models import AuditLog
from tests.console.visiting import errors, shown_once, visitor

PASSWORD = "correct horse battery"


@pytest.fixture
def user(database):
    return User.objects.create_user(f"user-{uuid.uuid4().hex[:8]}", password=PASSWORD)


def log_in(client, user, password=PASSWORD, **fields):
    return client.post("/admin/login/", {"username": user.username, "password": password, **fields})


def is_logged_in(client):
    return client.get("/admin/account/").status_code == 200


def enrol(user):
    """Returns a function that gives the code for a step from now, and the recovery codes."""
    client = visitor(user)
    secret = base64.b32decode(client.get("/admin/account/two-step/").context["secret"])
    now = time.time()

    def code(steps):
        return generator(secret).generate(now + 30 * steps).decode()

    answer = client.post("/admin/account/two-step/", {"password": PASSWORD, "code": code(0)})
    assert secret not in bytes(SecondFactor.objects.get(user=user).encrypted_secret)
    return code, shown_once(answer).split()


def past_password(user):
    client = Client()
    assert log_in(client, user).url == "/admin/login/code/"
    return client


def test_logging_in_leads_to_the_page_that_was_asked_for_but_never_off_the_site(user):
    assert log_in(Client(), user, next="/admin/account/").url == "/admin/account/"
    assert log_in(Client(), user, next="https://example.org/").url == "/admin/"


def test_logging_out_ends_the_session(user):
    client = visitor(user)
    assert client.post("/admin/logout/").url == "/admin/login/"
    assert not is_logged_in(client)


def test_five_wrong_passwords_lock_the_name_until_an_administrator_unlocks_it(user, cast):
    client = Client()
    assert [log_in(client, user, "wrong").status_code for _ in range(5)] == [200] * 4 + [429]
    assert log_in(client, user).status_code == 429
    assert not is_logged_in(client)

    visitor(cast.admin).post(f"/admin/auth/user/{user.pk}/unlock/")
    log_in(client, user)
    assert is_logged_in(client)


def test_with_two_step_login_a_password_opens_nothing_and_a_code_works_once(user):
    code, _ = enrol(user)
    client = past_password(user)
    assert not is_logged_in(client)

    assert "code" in errors(client.post("/admin/login/code/", {"code": code(0)}))
    assert client.post("/admin/login/code/", {"code": f"{code(1)[:3]} {code(1)[3:]}"}).url
    assert is_logged_in(client)
    assert "code" in errors(past_password(user).post("/admin/login/code/", {"code": code(1)}))


def test_a_recovery_code_works_once(user):
    _, recovery = enrol(user)
    assert len(set(recovery)) == 8
    for works in (True, False):
        client = past_password(user)
        client.post("/admin/login/code/", {"code": recovery[0].upper()})
        assert is_logged_in(client) is works


def test_wrong_codes_lock_the_user_from_every_address(user):
    code, _ = enrol(user)
    client = past_password(user)
    for number in range(5):
        client.post("/admin/login/code/", {"code": "äöü"}, REMOTE_ADDR=f"192.0.2.{number}")
    answer = client.post("/admin/login/code/", {"code": code(1)}, REMOTE_ADDR="192.0.2.99")
    assert "Too many wrong codes" in errors(answer)["code"]
    assert not is_logged_in(client)


def test_the_second_step_needs_the_first_and_the_present_password(user):
    code, _ = enrol(user)
    assert Client().post("/admin/login/code/", {"code": code(1)}).url == "/admin/login/"
    client = past_password(user)
    user.set_password("another one entirely")
    user.save()
    assert client.post("/admin/login/code/", {"code": code(1)}).url == "/admin/login/"


def test_turning_two_step_login_off_needs_the_password_and_is_audited(user):
    enrol(user)
    client = visitor(user)
    assert "password" in errors(client.post("/admin/account/two-step/off/", {"password": "no"}))
    client.post("/admin/account/two-step/off/", {"password": PASSWORD})
    assert log_in(Client(), user).url == "/admin/"
    rows = AuditLog.objects.filter(resource_type="user", resource_id=user.pk).order_by("id")
    assert [row.action for row in rows if row.action.startswith("user.")] == [
        "user.second_factor_on",
        "user.second_factor_off",
    ]


def test_a_new_password_ends_other_sessions(user):
    here, elsewhere = visitor(user), visitor(user)
    fields = {"old_password": PASSWORD, "new_password1": "password", "new_password2": "password"}
    assert "too common" in errors(here.post("/admin/account/password/", fields))["new_password2"]
    fields |= dict.fromkeys(["new_password1", "new_password2"], "a much better one")
    here.post("/admin/account/password/", fields)
    assert is_logged_in(here)
    assert not is_logged_in(elsewhere)


def test_an_administrator_resets_another_account_but_not_their_own(user, cast):
    enrol(user)
    admin = visitor(cast.admin)
    fields = {"is_active": "on", "new_password": "a much better one", "drop_second_factor": "on"}
    admin.post(f"/admin/auth/user/{user.pk}/", fields)
    assert log_in(Client(), user, "a much better one").url == "/admin/"
    assert errors(admin.post(f"/admin/auth/user/{cast.admin.pk}/", {"is_active": "on"}))
    assert User.objects.get(pk=cast.admin.pk).is_superuser


def test_a_personal_token_is_shown_once_and_opens_the_api_until_it_is_revoked(user):
    client = visitor(user)
    token = shown_once(client.post("/admin/account/tokens/add/", {"name": "script"}))
    bearer = {"Authorization": f"Bearer {token}"}
    assert Client().get("/api/tenants/", headers=bearer).status_code == 200
    page = client.get("/admin/account/").text
    assert token not in page
    client.post(re.search(r"/admin/account/tokens/\d+/revoke/", page)[0])
    assert Client().get("/api/tenants/", headers=bearer).status_code == 401
