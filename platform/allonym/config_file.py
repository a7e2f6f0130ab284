"""`allonym apply`: a config file, through the same write functions as the admin.

A file never deletes what it does not name. A key that it used to set and now leaves out returns
to its default, while what people set in the admin stays.
"""

from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager
from typing import Any, TypeVar

from django.core.exceptions import ValidationError
from django.db import transaction
from django_scopes import scope

from anonymization.engine.policy import Policy
from anonymization.models import RecognizerConfig, StoredPolicy
from anonymization.policies import lists, recognizers
from anonymization.policies.checks import parsed, unknown_key
from anonymization.policies.editing import editing, save_policy
from anonymization.policies.rows import rows_of
from anonymization.policies.versions import SETTINGS, Entry, policy_of
from anonymization.projects import save_project
from audit.actor import Actor
from tenants import projects, providers, tenancy
from tenants.access import usable_providers
from tenants.changes import Saved
from tenants.models import ModelRoute, Project, Provider, RouteTarget, Tenant
from tenants.models.base import Configured
from tenants.routes import save_route

C = TypeVar("C", bound=Configured)
Section = Mapping[str, Any]
Report = list[tuple[str, Saved]]  # what each named thing came to

_TARGET_KEYS = "provider", "model", "input_price", "output_price"


class ConfigError(Exception):
    """Names the place in the file and the cause. Nothing has changed."""


@transaction.atomic
def apply_config(document: Any, actor: Actor) -> Report:
    root = _section(document, "the file", ("providers", "models", "tenants"))
    report = _routing(root, "", None, actor)
    for where, section in _items(root, "", "tenants", "slug"):
        report += _tenant(section, where, actor)
    return report


def _tenant(section: Section, where: str, actor: Actor) -> Report:
    nested = "providers", "models", "policies", "projects"
    _section(section, where, (*tenancy.FIELDS, *nested))
    slug = section["slug"]
    tenant = Tenant.objects.filter(slug=slug).first() or Tenant()
    with _at(where), _filled(tenant, section, tenancy.FIELDS):
        tenant.name = tenant.name or slug
        report = [(f"tenant {slug}", tenancy.save_tenant(tenant, actor, confirmed=True))]
    with scope(tenant=tenant):
        report += _routing(section, f"{where}.", tenant, actor)
        for inner, item in _items(section, f"{where}.", "policies", "name"):
            policy = tenant.policies.filter(name=item["name"]).first()
            with _at(inner):
                if policy is None:
                    save_policy(policy := StoredPolicy(tenant=tenant, name=item["name"]), actor)
            keys = {key: value for key, value in item.items() if key != "name"}
            report.append((f"policy {slug}/{policy.name}", _policy(policy, keys, inner, actor)))
        for inner, item in _items(section, f"{where}.", "projects", "slug"):
            report += _project(item, inner, tenant, actor)
    return report


def _project(section: Section, where: str, tenant: Tenant, actor: Actor) -> Report:
    _section(section, where, (*projects.FIELDS, "policy"))
    project = tenant.projects.filter(slug=section["slug"]).first() or Project(tenant=tenant)
    given, shared = section.get("policy"), None
    if isinstance(given, str) and not (shared := tenant.policies.filter(name=given).first()):
        raise ConfigError(f"{where}.policy: The tenant has no policy named '{given}'.")
    with _at(where), _filled(project, section, projects.FIELDS):
        saved = save_project(project, actor, shared, confirmed=True)
    report = [(f"project {project.path}", saved)]
    policy = policy_of(project)
    own = not shared and policy.uses.count() == 1
    if given and not shared and not own:
        raise ConfigError(
            f"{where}.policy: This project shares '{policy.name}'. Set it under policies."
        )
    if own:
        keys = {} if given is None else given
        report.append(
            (f"policy of {project.path}", _policy(policy, keys, f"{where}.policy", actor))
        )
    return report


def _policy(policy: StoredPolicy, section: Any, where: str, actor: Actor) -> Saved:
    _section(section, where, Policy.model_fields)
    with _at(where), editing(policy, actor, confirmed=True) as change:
        denied = section.get("deny")
        if isinstance(denied, list):
            section = {
                **section,
                "deny": [{"value": e} if isinstance(e, str) else e for e in denied],
            }
        wanted = parsed(Policy, {key: value for key, value in section.items() if value is not None})
        keys = {*section, *policy.applied_keys} & set(SETTINGS)
        change.set(wanted.model_dump(mode="json", include=keys))
        lists.replace(change, "allow", (Entry("allow", v) for v in wanted.allow), from_file=True)
        lists.replace(
            change, "deny", (Entry("deny", e.value, e.type) for e in wanted.deny), from_file=True
        )
        kept = recognizers.add(change, [*wanted.patterns, *wanted.recognizers], from_file=True)
        rows = rows_of(RecognizerConfig, change.base).filter(from_file=True)
        change.removed += rows.exclude(digest__in=kept)
    _note_keys(policy, section.keys() & SETTINGS)
    return change.saved


def _routing(section: Section, prefix: str, tenant: Tenant | None, actor: Actor) -> Report:
    report, owner = [], f"{tenant.slug}/" if tenant else ""
    for where, item in _items(section, prefix, "providers", "name"):
        _section(item, where, (*providers.FIELDS, "api_key"))
        own = Provider._base_manager.filter(tenant=tenant, name=item["name"])
        provider = own.first() or Provider(tenant=tenant)
        if "location" not in item and (item.get("tier") == 1) != (provider.location == "local"):
            provider.location = ""
        dropped = "" if "api_key" in provider.applied_keys else None
        key = dropped if item.get("api_key") is None else str(item["api_key"])
        with _at(where), _filled(provider, item, providers.FIELDS):
            saved = providers.save_provider(provider, actor, api_key=key, confirmed=True)
        report.append((f"provider {owner}{provider.name}", saved))
    for where, item in _items(section, prefix, "models", "name"):
        _section(item, where, ("name", "targets"))
        route = ModelRoute._base_manager.filter(tenant=tenant, name=item["name"]).first()
        targets = [_target(t, inner, tenant) for inner, t in _items(item, f"{where}.", "targets")]
        with _at(where):
            saved = save_route(
                route or ModelRoute(tenant=tenant, name=item["name"]), actor, targets
            )
        report.append((f"model {owner}{item['name']}", saved))
    return report


def _target(section: Section, where: str, tenant: Tenant | None) -> RouteTarget:
    _section(section, where, _TARGET_KEYS)
    named = usable_providers(tenant).filter(name=str(section.get("provider")))
    provider = max(named, key=lambda each: each.tenant_id is not None, default=None)
    if provider is None:
        raise ConfigError(f"{where}.provider: There is no provider '{section.get('provider')}'.")
    given = {key: str(section[key]) for key in _TARGET_KEYS[1:] if section.get(key) is not None}
    return RouteTarget(provider=provider, **given)


def _section(value: Any, where: str, known: Collection[str]) -> Section:
    if not isinstance(value, dict):
        raise ConfigError(
            f"{where}: This must be a mapping, with keys such as {next(iter(known))}."
        )
    for key in value:
        if key not in known:
            raise ConfigError(f"{where}: '{key}': {unknown_key(str(key), known)}")
    return value


def _items(
    section: Section, prefix: str, key: str, named_by: str = ""
) -> Iterator[tuple[str, Section]]:
    items, seen = section.get(key) or [], set()
    if not isinstance(items, list) or not all(isinstance(item, dict) for item in items):
        raise ConfigError(f"{prefix}{key}: This must be a list of mappings.")
    for position, item in enumerate(items):
        where = f"{prefix}{key}[{position}]"
        if named_by:
            if not (isinstance(name := item.get(named_by), str) and name.isprintable()):
                others = ", ".join(map(str, item))
                raise ConfigError(f"{where}: It needs a {named_by}, as text. It has: {others}.")
            if name in seen:
                raise ConfigError(f"{where}: The {named_by} '{name}' is there twice.")
            seen.add(name)
        yield where, item


@contextmanager
def _filled(instance: C, section: Section, fields: Collection[str]) -> Iterator[None]:
    """Sets the fields for the block that saves them."""
    for name in fields:
        model_field: Any = instance._meta.get_field(name)
        if (value := section.get(name)) is not None:
            _check_kind(name, value, model_field.get_internal_type())
            setattr(instance, name, value)
        elif name in section or name in instance.applied_keys:
            setattr(instance, name, model_field.get_default())
    yield
    _note_keys(instance, [key for key in section if key in fields or key == "api_key"])


def _check_kind(name: str, value: Any, field_type: str) -> None:
    """Django would take `true` for tier 1, and a list for a name."""
    kinds = {"Boolean": (bool, "true or false"), "Integer": (int, "a whole number")}
    kinds |= dict.fromkeys(["Char", "Text"], (str, "text, in quotes if need be"))
    for word, (kind, described) in kinds.items():
        if word in field_type and type(value) is not kind:
            raise ValidationError({name: f"This must be {described}."})


def _note_keys(instance: Configured, keys: Collection[str]) -> None:
    type(instance)._base_manager.filter(pk=instance.pk).update(applied_keys=sorted(keys))


@contextmanager
def _at(where: str) -> Iterator[None]:
    try:
        yield
    except ValidationError as error:
        causes = error.update_error_dict({}).items()
        lines = (
            f"{where}.{name}".removesuffix(".__all__") + f": {message}"
            for name, faults in causes
            for fault in faults
            for message in fault.messages
        )
        raise ConfigError("\n".join(lines)) from None
