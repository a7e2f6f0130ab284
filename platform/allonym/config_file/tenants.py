"""A whole file, and its tenants with their projects."""

from collections.abc import Collection
from typing import Any

from django.db import transaction
from django_scopes import scope

from allonym.config_file import policies
from allonym.config_file.routing import apply_routing
from allonym.config_file.sections import (
    ConfigError,
    Report,
    Section,
    at,
    fill,
    items,
    note_keys,
    section,
)
from anonymization.models import StoredPolicy
from anonymization.policies.editing import save_policy
from anonymization.policies.versions import policy_of
from anonymization.projects import own_policy, save_project
from audit.actor import Actor
from tenants import projects, revisions, tenancy
from tenants.changes import Outcome
from tenants.models import Project, Tenant

_TENANT_KEYS = (*tenancy.FIELDS, "providers", "models", "policies", "projects")
_BY_NAME = "policy_by_name"  # among a project's applied keys


@transaction.atomic
def apply_config(document: Any, actor: Actor) -> Report:
    root = section(document, "the file", ("providers", "models", "tenants"))
    revisions.advance()  # from here on, nobody else changes what is read
    report = apply_routing(root, "", None, actor)
    for where, given in items(root, "", "tenants", _TENANT_KEYS, "slug"):
        report += _tenant(given, where, actor)
    return report


def _tenant(given: Section, where: str, actor: Actor) -> Report:
    tenant = Tenant.objects.filter(slug=given["slug"]).first() or Tenant()
    with at(where):
        fill(tenant, given, tenancy.FIELDS)
        tenant.name = tenant.name or tenant.slug
        report = [(f"tenant {tenant.slug}", tenancy.save_tenant(tenant, actor, confirmed=True))]
    note_keys(tenant, given.keys() & tenancy.FIELDS)
    with scope(tenant=tenant):
        report += apply_routing(given, f"{where}.", tenant, actor)
        named = list(items(given, f"{where}.", "policies", ("name", *policies.KEYS), "name"))
        for place, policy in named:
            report += _named_policy(policy, place, tenant, actor)
        names = {policy["name"] for _, policy in named}
        keys = (*projects.FIELDS, "policy")
        for place, project in items(given, f"{where}.", "projects", keys, "slug"):
            report += _project(project, place, tenant, actor, names)
    return report


def _named_policy(given: Section, where: str, tenant: Tenant, actor: Actor) -> Report:
    stored = tenant.policies.filter(name=given["name"]).first()
    policy = stored or StoredPolicy(tenant=tenant, name=given["name"])
    with at(where):
        save_policy(policy, actor)
    keys = {key: value for key, value in given.items() if key != "name"}
    saved = policies.apply_policy(policy, keys, where, actor)
    saved = saved if stored else saved._replace(outcome=Outcome.CREATED)
    return [(f"policy {tenant.slug}/{policy.name}", saved)]


def _project(
    given: Section, where: str, tenant: Tenant, actor: Actor, named: Collection[str]
) -> Report:
    """`policy` is the name of one to share, or the keys of the project's own."""
    project = tenant.projects.filter(slug=given["slug"]).first() or Project(tenant=tenant)
    wanted, chosen = given.get("policy"), None
    by_name = isinstance(wanted, str)
    if by_name and not (chosen := tenant.policies.filter(name=wanted).first()):
        raise ConfigError(f"{where}.policy: The tenant has no policy named '{wanted}'.")
    with at(where):
        if not by_name and _BY_NAME in project.applied_keys:
            chosen = own_policy(project, actor)
        fill(project, given, projects.FIELDS)
        report = [(f"project {project.path}", save_project(project, actor, chosen, confirmed=True))]
    note_keys(project, [*(given.keys() & projects.FIELDS), *[_BY_NAME] * by_name])
    policy = policy_of(project)
    alone = policy.name == project.slug or policy.uses.count() == 1
    if not by_name and alone and policy.name not in named:
        keys = {} if wanted is None else wanted
        saved = policies.apply_policy(policy, keys, f"{where}.policy", actor)
        if report[0][1].outcome is Outcome.CREATED:
            saved = saved._replace(outcome=Outcome.CREATED)
        report.append((f"policy of {project.path}", saved))
    elif wanted and not by_name:
        raise ConfigError(
            f"{where}.policy: This project shares the policy '{policy.name}'. Set these keys under "
            "the tenant's policies, or give the project a policy of its own in the admin."
        )
    return report
