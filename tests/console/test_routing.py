from decimal import Decimal

from aiohttp import web

from tenants.models import ModelRoute
from tenants.providers import credential_of
from tenants.routes import targets_of
from tests.console.visiting import confirm, errors, submit, visitor

ADD = "/admin/tenants/provider/add/"
KEY = "sk-typed-into-the-form"


def test_a_typed_key_is_encrypted_kept_and_never_shown_again(cast, operator):
    page = submit(operator, f"{ADD}?service=echo", tier=4, api_key=KEY).url

    def stored():
        return cast.tenant.providers.get(name="echo")

    assert KEY.encode() not in bytes(stored().encrypted_api_key)
    assert KEY not in operator.get(page).text
    submit(operator, page, country="CH")
    assert credential_of(stored()) == KEY

    confirm(operator, submit(operator, page, tier=3, api_key="sk-second"))
    assert (stored().tier, credential_of(stored())) == (3, "sk-second")
    submit(operator, page, remove_api_key="on")
    assert credential_of(stored()) == ""


def test_a_tier_is_never_filled_in(operator):
    assert "tier" in errors(submit(operator, f"{ADD}?service=openai"))


def test_an_operator_cannot_do_what_is_a_platform_administrators(cast, operator, provider):
    address = provider.config()["base_url"]
    assert "tier" in errors(submit(operator, f"{ADD}?service=echo", tier=1))
    assert "base_url" in errors(submit(operator, ADD, name="near", base_url=address, tier=4))
    submit(operator, f"{ADD}?service=echo", tier=4, api_key_env="HOME", shared="on")
    assert cast.tenant.providers.get(name="echo").api_key_env == ""


def test_the_connection_test_uses_the_saved_key_and_offers_the_models(cast, provider):
    async def models(request):
        return web.json_response({"data": [{"id": "<b>big</b>"}]})

    provider.script.append(models)
    client = visitor(cast.admin, cast.tenant)
    fields = {"name": "near", "base_url": provider.config()["base_url"], "tier": 1, "api_key": KEY}
    page = submit(client, ADD, query="api-version = 7", **fields).url
    result = client.post(f"{page}test/").text
    assert "It lists 1 model." in result
    assert "<option>&lt;b&gt;big&lt;/b&gt;</option>" in result
    assert provider.last.headers["Authorization"] == f"Bearer {KEY}"
    assert "api-version" not in visitor(cast.compliance).get(page).text


def test_a_route_keeps_its_targets_in_order_with_their_prices(cast, operator):
    cloud = cast.tenant.providers.get()
    fields = {"model_0": "big", "input_price_0": "1.25", "provider_3": cloud.pk, "model_3": "small"}
    submit(operator, "/admin/tenants/modelroute/add/", name="two", provider_0=cloud.pk, **fields)
    route = cast.tenant.routes.get(name="two")
    submit(operator, f"/admin/tenants/modelroute/{route.pk}/", name="both")
    assert [(target.model, target.input_price) for target in targets_of(route)] == [
        ("big", Decimal("1.25")),
        ("small", None),
    ]


def test_a_provider_in_use_is_deleted_only_after_its_route(cast, operator):
    deletion = f"/admin/tenants/provider/{cast.tenant.providers.get().pk}/delete/"
    shown = operator.get(deletion).text
    assert "Take it out of these model routes first: smart." in shown
    assert ">Delete</button>" not in shown
    assert "smart" in errors(submit(operator, deletion))["__all__"]
    submit(operator, f"/admin/tenants/modelroute/{cast.tenant.routes.get().pk}/delete/")
    assert ">Delete</button>" in operator.get(deletion).text
    submit(operator, deletion)
    assert not cast.tenant.providers.exists()


def test_the_page_says_whether_a_key_s_variable_is_set(cast, monkeypatch):
    client = visitor(cast.admin, cast.tenant)
    page = submit(client, f"{ADD}?service=echo", tier=4, api_key_env="ECHO_KEY").url
    assert "ECHO_KEY, which is not set" in client.get(page).text
    monkeypatch.setenv("ECHO_KEY", KEY)
    shown = client.get(page).text
    assert "ECHO_KEY, which is set." in shown and KEY not in shown


def test_deleting_a_shared_route_says_that_it_concerns_every_tenant(cast):
    route = ModelRoute.objects.create(name=f"shared-{cast.tenant.pk}")
    shown = visitor(cast.admin).get(f"/admin/tenants/modelroute/{route.pk}/delete/").text
    route.delete()
    assert f"Every tenant&#x27;s calls that ask for {route} will be refused" in shown
