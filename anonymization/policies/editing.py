"""Every change to a policy is a new version, written together with its audit row."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any, NamedTuple, get_args

from django.core.exceptions import ValidationError

from anonymization.engine.policy import AllowPreset, Policy
from anonymization.models import ListEntry, PolicyVersion, RecognizerConfig, StoredPolicy
from anonymization.models.policies import VersionedRow
from anonymization.policies import checks, versions
from anonymization.policies.rows import id_ranges, insert_rows, update_rows
from audit.actor import Actor
from audit.record import record
from tenants.access import Permission
from tenants.changes import (
    Outcome,
    Saved,
    changing,
    record_change,
    reloaded,
    require_confirmation,
    stored,
    validate,
    write,
)

_ALLOW_PRESETS = get_args(AllowPreset)
_SETTINGS_IN_WORDS = {
    "apply_at_tiers": "masked tiers",
    "memory_ttl_seconds": "conversation memory",
    "ticket_ttl_seconds": "ticket lifetime",
}
_ROWS: dict[str, type[VersionedRow]] = {"entries": ListEntry, "recognizers": RecognizerConfig}


@dataclass
class Change:
    """What is to differ from `base`, the live version."""

    policy: StoredPolicy
    actor: Actor
    base: PolicyVersion
    settings: dict[str, Any]
    added: list[VersionedRow] = field(default_factory=list)
    removed: list[VersionedRow] = field(default_factory=list)
    risks: list[str] = field(default_factory=list)  # beside those that the settings show
    summary: str = ""
    same_as: PolicyVersion | None = None
    saved: Saved = field(default=Saved(Outcome.UNCHANGED))

    def set(self, settings: Mapping[str, Any]) -> None:
        for key in settings.keys() - versions.SETTINGS:
            elsewhere = "This is no setting: lists and recognizers are changed by themselves."
            known = key in versions.IN_ROWS
            cause = elsewhere if known else checks.unknown_key(key, Policy.model_fields)
            raise ValidationError({key: cause})
        policy = checks.parsed(Policy, self.settings | dict(settings))
        self.settings = policy.model_dump(mode="json", include=set(versions.SETTINGS))
        # Another order is no change.
        self.settings["apply_at_tiers"] = sorted(set(policy.apply_at_tiers))
        self.settings["allow_presets"] = [p for p in _ALLOW_PRESETS if p in policy.allow_presets]


class Counts(NamedTuple):
    added: int
    removed: int


@contextmanager
def editing(policy: StoredPolicy, actor: Actor, *, confirmed: bool = False) -> Iterator[Change]:
    """What the block does to the change becomes the next version, unless that is nothing."""
    with changing(actor, policy.tenant, Permission.CONFIGURE):
        base = versions.live_version(reloaded(policy))
        change = Change(policy, actor, base, versions.settings_of(base))
        yield change
        if change.added or change.removed or change.settings != versions.settings_of(base):
            change.saved = _publish(change, confirmed)


def save_policy(policy: StoredPolicy, actor: Actor) -> Saved:
    """Creates a policy with the default settings, or renames one."""
    with changing(actor, policy.tenant, Permission.CONFIGURE):
        old = stored(policy, "tenant")
        validate(policy, ["name"])
        if StoredPolicy.objects.filter(name=policy.name).exclude(pk=policy.pk).exists():
            raise ValidationError({"name": "There is already a policy with this name."})
        policy.version = old.version if old else 1
        write(policy, ["name"])
        if old is None:
            defaults = Policy().model_dump(mode="json", include=set(versions.SETTINGS))
            PolicyVersion.objects.create(
                policy=policy, number=1, settings=defaults, summary="Created", author=actor.name
            )
        return _record(actor, policy, old and {"name": old.name}, {"name": policy.name})


def delete_policy(policy: StoredPolicy, actor: Actor) -> None:
    with changing(actor, policy.tenant, Permission.CONFIGURE):
        if users := [project.slug for project in versions.projects_of(policy)]:
            raise ValidationError(f"Give these projects another policy first: {', '.join(users)}.")
        _record(actor, policy, {"name": policy.name}, None)
        reloaded(policy).delete()


def save_settings(
    policy: StoredPolicy,
    actor: Actor,
    settings: Mapping[str, Any],
    *,
    confirmed: bool = False,
    seen_version: int | None = None,
) -> Saved:
    """Changes the keys given. `seen_version` guards against undoing what someone did meanwhile."""
    with editing(policy, actor, confirmed=confirmed) as change:
        seen = versions.version_numbered(policy, seen_version) if seen_version else change.base
        if versions.settings_of(seen) != change.settings:
            raise ValidationError("Someone has changed these settings meanwhile. Load them again.")
        change.set(settings)
    return change.saved


def _record(actor: Actor, policy: StoredPolicy, before: Any, after: Any) -> Saved:
    return record_change(
        actor, "policy", policy.pk, before, after, tenant=policy.tenant, name=policy.name
    )


def _publish(change: Change, confirmed: bool) -> Saved:
    """The rows are written first, and a failed check rolls them back."""
    policy, number = change.policy, change.base.number + 1
    before = versions.settings_of(change.base)
    changed = [key for key in before if before[key] != change.settings[key]]
    moved = _write_rows(change, number)
    version = PolicyVersion.objects.create(
        policy=policy,
        number=number,
        settings=change.settings,
        summary=change.summary or _summary(changed, change),
        author=change.actor.name,
        same_as=change.same_as,
    )
    old, new = versions.without_lists(change.base), versions.without_lists(version)
    listed = versions.listed_types(version)
    checks.check_types(new, listed, {*old.types, *old.thresholds, *old.actions})
    checks.check_scores(new)
    users = [project.slug for project in versions.projects_of(policy)]
    risks = [*change.risks, *checks.risks(old, new, listed)]
    require_confirmation(risks, confirmed)
    policy.version = number
    policy.save(update_fields=["version"])
    record(
        change.actor,
        "policy.updated",
        tenant=policy.tenant.slug,
        project=users[0] if len(users) == 1 else "",
        resource_type="policy",
        resource_id=policy.pk,
        before={"version": number - 1} | {key: before[key] for key in changed},
        after={"version": number} | {key: change.settings[key] for key in changed} | moved,
        details={
            "name": policy.name,
            "projects": users,
            "summary": version.summary,
            "risks": risks,
        },
    )
    return Saved(Outcome.UPDATED, risks)


def _write_rows(change: Change, number: int) -> dict[str, list[str]]:
    """Returns the ids that came and went, which is all that the audit row may say of them."""
    moved: dict[str, list[str]] = {}
    for name, model in _ROWS.items():
        added, removed = _of(model, change.added), _of(model, change.removed)
        insert_rows(model, added, number)
        update_rows(model, [row.pk for row in removed], removed_in=number)
        moved |= {f"{name}_added": id_ranges(added), f"{name}_removed": id_ranges(removed)}
    return {key: ranges for key, ranges in moved.items() if ranges}


def _of(model: type[VersionedRow], rows: Sequence[VersionedRow]) -> list[VersionedRow]:
    return [row for row in rows if isinstance(row, model)]


def _summary(settings: Sequence[str], change: Change) -> str:
    names = (_SETTINGS_IN_WORDS.get(key) or key.replace("_", " ") for key in settings)
    parts = [f"Changed {', '.join(names)}"] if settings else []
    for verb, rows in ("Added", change.added), ("Removed", change.removed):
        for kind in dict.fromkeys(row.kind for row in rows):
            count = sum(row.kind == kind for row in rows)
            one, many = (
                ("entry", "entries") if kind in ("allow", "deny") else ("recognizer", "recognizers")
            )
            parts.append(f"{verb} {count:,} {kind} {one if count == 1 else many}")
    return ". ".join(parts)[:500]
