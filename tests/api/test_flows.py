import pytest
from django_scopes import scopes_disabled

from audit.models import AuditLog
from tenants.changes import reloaded


def test_from_a_new_tenant_to_a_masked_call(api_as, cast, provider, http):
    admin, slug = api_as(cast.admin), f"{cast.tenant.slug}-new"
    admin("POST", "/api/tenants/", {"slug": slug, "name": "New"}, 201)
    at = f"/api/tenants/{slug}"
    admin("POST", f"{at}/members/", {"username": cast.operator.username, "role": "operator"}, 201)
    cloud = admin("POST", f"{at}/providers/", provider.config(api_key="sk-upstream"), 201)
    assert cloud["has_api_key"] and "sk-upstream" not in str(cloud)

    operator = api_as(cast.operator)
    target = {"provider": cloud["id"], "model": "m", "input_price": "2.5"}
    operator("POST", f"{at}/routes/", {"name": "smart", "targets": [target]}, 201)
    operator("POST", f"{at}/projects/", {"slug": "sales"}, 201)
    first = operator("POST", f"{at}/projects/sales/keys/", {"name": "CRM"}, 201)
    key = operator("POST", f"{at}/projects/sales/keys/{first['id']}/rotate/", expect=201)["key"]
    [model] = operator("GET", f"{at}/projects/sales/models/")
    assert (model["name"], model["fate"]) == ("smart", "masked")

    body = {"model": "smart", "messages": [{"role": "user", "content": "Mail a@example.org"}]}
    replies = [
        http.post("/v1/chat/completions", json=body, headers={"x-api-key": secret})
        for secret in (first["key"], key)
    ]
    assert [reply.status_code for reply in replies] == [401, 200]
    assert provider.last.headers["Authorization"] == "Bearer sk-upstream"
    tried = operator("POST", f"{at}/projects/sales/playground/", {"text": "Mail a@example.org"})
    assert tried["masked"] == provider.last.body["messages"][-1]["content"]
    assert [find["type"] for find in tried["finds"]] == ["EMAIL_ADDRESS"]
    assert len(operator("GET", f"{at}/usage/?period=day")) == 24


def test_a_risky_change_says_what_would_leave_and_is_audited(api, cast):
    error = api("PATCH", "projects/support/", {"allow_opt_out": True}, 409)["error"]
    assert error["code"] == "confirmation_required"
    assert "verbatim to tier 4" in error["risks"][0]
    assert not reloaded(cast.project).allow_opt_out
    api("PATCH", "projects/support/", {"allow_opt_out": True, "confirm": True})
    with scopes_disabled():
        row = AuditLog.objects.get(tenant=cast.tenant.slug, action="project.updated")
    assert (row.actor, row.ip_address) == (f"user:{cast.owner.username}", "127.0.0.1")
    assert row.details["risks"] == error["risks"]


def test_confirming_is_no_acknowledgement(api):
    assert api("PATCH", "projects/support/", {"privileged": True})["floor"] == 1
    weaker = {"minimum_inference_tier": 3, "confirm": True}
    causes = api("PATCH", "projects/support/", weaker, 400)["error"]["causes"]
    assert list(causes) == ["acknowledge_verbatim_tier"]
    assert (
        api("PATCH", "projects/support/", weaker | {"acknowledge_verbatim_tier": 3})["floor"] == 3
    )


def test_bad_input_names_its_cause(api, cast):
    policy = f"policies/{cast.made.policy.pk}/"
    route = {"name": "m", "targets": [{"provider": 1, "modle": "x"}]}
    for method, path, body, words in [
        ("PATCH", "projects/support/", {"priviledged": True}, "Did you mean privileged?"),
        ("PATCH", "projects/support/", {"slug": "other"}, "slug: This cannot be changed"),
        ("PATCH", "projects/support/", {"policy": cast.other.policy.pk}, "no such policy"),
        ("POST", "projects/", {"slug": "support"}, "already has a project"),
        ("POST", "projects/", [], "Expected a dictionary"),
        ("POST", "routes/", route, "targets[0].modle"),
        ("PATCH", policy, {"name": "x", "settings": {"actions": {"IBN": "block"}}}, "mean IBAN?"),
        ("PATCH", policy, {"settings": {"deny": []}}, "no setting"),
        ("PUT", f"{policy}lists/deny/", {"entries": ["Quill", 7]}, "entries[1]"),
        ("POST", f"{policy}recognizers/", {"type": "A", "regex": "a"}, "kind: Give one of"),
    ]:
        assert words in api(method, path, body, 400)["error"]["message"]
    assert api("GET", policy)["name"] == "support"


def test_what_was_read_can_be_sent_back_and_changes_nothing(api, api_as, cast, provider):
    cloud = api_as(cast.admin)("POST", "providers/", provider.config(api_key="sk-1"), 201)
    route = api("POST", "routes/", {"name": "m", "targets": [{"provider": cloud["id"]}]}, 201)
    paths = ["", "projects/support/", f"policies/{cast.made.policy.pk}/"]
    with scopes_disabled():
        rows = AuditLog.objects.filter(tenant=cast.tenant.slug)
        before = rows.count()
        for path in *paths, f"providers/{cloud['id']}/", f"routes/{route['id']}/":
            shown = api("GET", path)
            assert api("PATCH", path, shown) == shown
        assert rows.count() == before


def test_a_shared_provider_is_usable_but_its_address_is_not_shown(api, api_as, cast):
    admin = api_as(cast.admin)
    fields = {"base_url": "https://inner.invalid/v1", "query": {"key": "inner"}, "tier": 2}
    shared = admin("POST", "/api/providers/", fields | {"name": cast.tenant.slug}, 201)
    try:
        seen = api("GET", f"providers/{shared['id']}/")
        assert (seen["shared"], seen["tier"], "inner" in str(seen)) == (True, 2, False)
        api("PATCH", f"providers/{shared['id']}/", {"tier": 4}, 403)
        api("DELETE", f"providers/{shared['id']}/", expect=403)
        api("POST", f"providers/{shared['id']}/test/", expect=403)
    finally:
        admin("DELETE", f"/api/providers/{shared['id']}/", expect=204)


@pytest.fixture
def policy(cast):
    return f"policies/{cast.made.policy.pk}"


def test_a_client_list_is_replaced_whole(api, api_as, cast, policy, detect):
    deny, text = f"{policy}/lists/deny/", "Anna Meier, Quill, Tasker"
    assert api("PUT", deny, {"type": "CLIENT", "entries": ["Quill", "Tasker"]})["added"] == 2
    new = {"type": "CLIENT", "entries": ["Meier, Anna", {"value": "tasker"}]}
    assert api("PUT", deny, new) == {"added": 1, "removed": 1, "version": 4}
    assert api("PUT", deny, new) == {"added": 0, "removed": 0, "version": 4}
    assert detect(cast.made.key, text) == ["Anna Meier", "Tasker"]
    api("PUT", deny, {"entries": []}, 409)

    assert (
        api("GET", f"{policy}/versions/4/diff/")["entries_removed"]["first"][0]["value"] == "Quill"
    )
    for_compliance = api_as(cast.compliance)("GET", f"{policy}/versions/4/diff/")
    assert for_compliance["entries_removed"]["count"] == 1
    assert "Quill" not in str(for_compliance)
    assert api("POST", f"{policy}/versions/3/return/")["number"] == 5
    assert detect(cast.made.key, text) == ["Quill", "Tasker"]


def test_import_previews_first_and_export_reads_back(api, policy):
    deny, file = f"{policy}/lists/deny/", {"file": ("a.csv", b"Name;Typ\nTable;Client\n=Quill;")}
    preview = api("POST", f"{deny}import/", files=file)
    assert (preview["read"], preview["everyday"][0], preview["added"]) == (2, "Table", 0)
    assert api("GET", deny)["count"] == 0
    assert api("POST", f"{deny}import/", files=file, data={"mode": "add"})["added"] == 2
    exported = api("GET", f"{deny}export/")
    assert b"'=Quill,CONFIDENTIAL" in exported
    again = api("POST", f"{deny}import/", files={"file": exported}, data={"mode": "replace"})
    assert (again["added"], again["removed"]) == (0, 0)
    api("DELETE", f"{deny}{api('GET', deny)['results'][0]['id']}/", expect=204)
    assert [entry["value"] for entry in api("GET", deny)["results"]] == ["=Quill"]


def test_recognizers(api, api_as, cast, policy, detect):
    at = f"{policy}/recognizers/"
    assert api("POST", f"{at}try/", {"regex": r"Q\d", "text": "a Ｑ１"}) == [{"start": 2, "end": 4}]
    made = api("POST", at, {"kind": "pattern", "type": "JOB", "regex": r"QX\d"}, 201)
    changed = api("PUT", f"{at}{made['id']}/", made | {"regex": r"QY\d"})
    assert api("GET", at) == [changed]
    assert detect(cast.made.key, "QX1 QY2") == ["QY2"]
    server = {"kind": "presidio", "url": "http://analyzer.invalid/", "key": "hidden"}
    api("POST", at, server, 403)
    assert "hidden" not in str([api_as(cast.admin)("POST", at, server, 201), api("GET", at)])


def test_audit_filters_are_read_as_in_the_admin(api, cast):
    key = api("POST", "projects/support/keys/", {}, 201)["key"]
    typed = {"action": "key.created", "project": "Support", "actor": cast.owner.username}
    assert len(api("GET", "audit/events/", params=typed)["results"]) == 1
    api("GET", "audit/events/export/", params={"actor": key})
    assert key.encode() not in api("GET", "audit/events/export/")
