"""A file's `providers` and `models`: shared at its top, and a tenant's own under that tenant."""

from allonym.config_file.sections import ConfigError, Report, Section, at, fill, items, note_keys
from audit.actor import Actor
from tenants import providers
from tenants.access import usable_providers
from tenants.changes import Saved
from tenants.models import ModelRoute, Provider, RouteTarget, Tenant
from tenants.routes import save_route

_PRICES = "input_price", "output_price"


def apply_routing(parent: Section, prefix: str, tenant: Tenant | None, actor: Actor) -> Report:
    report, owner = [], f"{tenant.slug}/" if tenant else ""
    for where, given in items(parent, prefix, "providers", (*providers.FIELDS, "api_key"), "name"):
        report.append((f"provider {owner}{given['name']}", _provider(given, where, tenant, actor)))
    for where, given in items(parent, prefix, "models", ("name", "targets"), "name"):
        report.append((f"model {owner}{given['name']}", _route(given, where, tenant, actor)))
    return report


def _provider(given: Section, where: str, tenant: Tenant | None, actor: Actor) -> Saved:
    if "api_key" in given:
        raise ConfigError(
            f"{where}.api_key: Keep keys out of this file. Put the name of an environment "
            "variable in api_key_env, or enter the key in the admin."
        )
    if given.get("tier") is None:
        raise ConfigError(f"{where}.tier: Give the tier, 1 to 5. It is never guessed.")
    stored = Provider._base_manager.filter(tenant=tenant, name=given["name"]).first()
    provider = stored or Provider(tenant=tenant)
    provider.set_tier(given["tier"])
    if isinstance(query := given.get("query"), dict):
        given = {**given, "query": {k: str(v) if type(v) is int else v for k, v in query.items()}}
    with at(where):
        fill(provider, given, providers.FIELDS)
        saved = providers.save_provider(provider, actor, confirmed=True)
    note_keys(provider, given)
    if provider.api_key_env and not providers.credential_of(provider):
        note = f"{provider.api_key_env} is not set here. The server needs it in its environment."
        return saved._replace(risks=[*saved.risks, note])
    return saved


def _route(given: Section, where: str, tenant: Tenant | None, actor: Actor) -> Saved:
    stored = ModelRoute._base_manager.filter(tenant=tenant, name=given["name"]).first()
    listed = items(given, f"{where}.", "targets", ("provider", "model", *_PRICES))
    targets = [_target(target, place, tenant) for place, target in listed]
    with at(where):
        return save_route(stored or ModelRoute(tenant=tenant, name=given["name"]), actor, targets)


def _target(given: Section, where: str, tenant: Tenant | None) -> RouteTarget:
    # A tenant's own comes later, and so hides a shared one of the same name.
    usable = sorted(usable_providers(tenant), key=lambda each: each.tenant_id is not None)
    by_name = {provider.name: provider for provider in usable}
    if (name := str(given.get("provider"))) not in by_name:
        known = ", ".join(by_name) or "none"
        raise ConfigError(f"{where}.provider: There is no provider '{name}'. There are: {known}.")
    if not isinstance(model := given.get("model") or "", str):
        raise ConfigError(f"{where}.model: This must be text, in quotes if need be.")
    prices = {key: str(given[key]) for key in _PRICES if given.get(key) is not None}
    return RouteTarget(provider=by_name[name], model=model, **prices)
