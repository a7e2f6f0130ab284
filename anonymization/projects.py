"""Saving a project together with its policy, of which it always has one."""

from itertools import count

from django.core.exceptions import ValidationError

from anonymization.models import PolicyUse, StoredPolicy
from anonymization.policies import checks, versions
from anonymization.policies.editing import delete_policy, save_policy
from audit.actor import Actor
from tenants import projects
from tenants.access import Permission
from tenants.changes import Outcome, Saved, changing, record_change
from tenants.models import Project


def save_project(
    project: Project, actor: Actor, policy: StoredPolicy | None = None, *, confirmed: bool = False
) -> Saved:
    """With no policy given, a new project gets its own, and an existing one keeps what it has."""
    with changing(actor, project.tenant, Permission.CONFIGURE):
        if policy and not StoredPolicy.objects.filter(pk=policy.pk).exists():
            raise ValidationError({"policy": "This tenant has no such policy."})
        old = versions.policy_of(project) if project.pk else None
        risks = _risks(old, policy) if old and policy and policy != old else []
        saved = projects.save_settings(project, actor, confirmed=confirmed, other_risks=risks)
        policy = policy or old or own_policy(project, actor)
        if policy == old:
            return saved
        PolicyUse.objects.update_or_create(project=project, defaults={"policy": policy})
        if old is None:
            return saved
        before, after = {"policy": old.name}, {"policy": policy.name}
        where = {"project": project.slug, "name": project.slug}
        record_change(
            actor, "project", project.pk, before, after, tenant=project.tenant, risks=risks, **where
        )
        return Saved(Outcome.UPDATED, [*saved.risks, *risks])


def delete_project(project: Project, actor: Actor) -> None:
    """Its policy goes too, lists and all, if it was made for it and no other project shares it."""
    with changing(actor, project.tenant, Permission.CONFIGURE):
        policy = versions.policy_of(project)
        projects.delete_project(project, actor)
        if policy.name == project.slug and not versions.projects_of(policy).exists():
            delete_policy(policy, actor)


def own_policy(project: Project, actor: Actor) -> StoredPolicy:
    """A new policy with the default settings, named after the project."""
    taken = set(StoredPolicy.objects.values_list("name", flat=True))
    names = (project.slug if n == 1 else f"{project.slug} {n}" for n in count(1))
    policy = StoredPolicy(tenant=project.tenant, name=next(n for n in names if n not in taken))
    save_policy(policy, actor)
    return policy


def _risks(old: StoredPolicy, new: StoredPolicy) -> list[str]:
    before, after = versions.live_version(old), versions.live_version(new)
    risks = list(checks.risks(versions.without_lists(before), versions.without_lists(after), ()))
    if versions.listed_types(before) or versions.recognizers_of(before):
        risks.append(
            f"The deny list and recognizers of the policy {old.name} will no longer apply."
        )
    return risks
