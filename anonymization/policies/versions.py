"""Reading a policy, as it stands or as any of its versions had it."""

from typing import Any, NamedTuple

import orjson
from django.core.exceptions import ValidationError
from django.db.models import QuerySet
from pydantic import TypeAdapter

from anonymization.engine.policy import DenyEntry, Gliner, Pattern, Policy, RemoteAnalyzer
from anonymization.models import ListEntry, PolicyVersion, RecognizerConfig, StoredPolicy
from anonymization.policies.rows import Vault, rows_of
from tenants.models import Project

Recognizer = Pattern | Gliner | RemoteAnalyzer

KINDS: dict[str, type[Recognizer]] = {
    "pattern": Pattern,
    "gliner": Gliner,
    "presidio": RemoteAnalyzer,
}
IN_ROWS = ("allow", "deny", "patterns", "recognizers")
SETTINGS = tuple(name for name in Policy.model_fields if name not in IN_ROWS)

_DENY_ENTRIES = TypeAdapter(tuple[DenyEntry, ...])


class Entry(NamedTuple):
    """A list entry in clear. One that is only in a draft has no id."""

    kind: str  # allow or deny
    value: str
    type: str = ""
    id: int | None = None


def policy_of(project: Project) -> StoredPolicy:
    return StoredPolicy._base_manager.get(uses__project=project)


def projects_of(policy: StoredPolicy) -> QuerySet[Project]:
    return Project._base_manager.filter(policy_use__policy=policy).select_related("tenant")


def published(policy: StoredPolicy) -> QuerySet[PolicyVersion]:
    """Newest first."""
    return PolicyVersion._base_manager.filter(policy=policy, is_draft=False).order_by("-number")


def live_version(policy: StoredPolicy) -> PolicyVersion:
    return published(policy)[0]


def version_numbered(policy: StoredPolicy, number: int) -> PolicyVersion:
    if version := published(policy).filter(number=number).first():
        return version
    raise ValidationError({"version": "This policy has no such version."})


def entry_of(row: ListEntry) -> Entry:
    return Entry(row.kind, Vault(row.policy_id).open(row.encrypted), row.type, row.pk)


def recognizer_of(row: RecognizerConfig) -> Recognizer:
    return KINDS[row.kind].model_validate_json(Vault(row.policy_id).open(row.encrypted))


def public_fields(config: Recognizer) -> dict[str, Any]:
    """In a config file's shape, without a server's key."""
    return {"kind": "pattern"} | config.model_dump(mode="json", exclude={"key"})


def described(row: ListEntry | RecognizerConfig, *, in_clear: bool = True) -> dict[str, Any]:
    outline = {"id": row.pk, "kind": row.kind} | ({"type": row.type} if row.type else {})
    if not in_clear:
        return outline
    if isinstance(row, ListEntry):
        return outline | {"value": entry_of(row).value}
    return outline | public_fields(recognizer_of(row))


def draft_entries(version: PolicyVersion) -> list[Entry]:
    if not version.encrypted_draft_entries:
        return []
    stored = orjson.loads(Vault(version.policy_id).open(version.encrypted_draft_entries))
    return [Entry(*entry) for entry in stored]


def entries_of(version: PolicyVersion, kind: str | None = None) -> list[Entry]:
    rows = rows_of(ListEntry, version)
    columns = (rows.filter(kind=kind) if kind else rows).values_list(
        "kind", "encrypted", "type", "pk"
    )
    vault = Vault(version.policy_id)
    stored = [Entry(k, vault.open(value), t, pk) for k, value, t, pk in columns]
    return stored + [entry for entry in draft_entries(version) if kind in (None, entry.kind)]


def recognizers_of(version: PolicyVersion) -> dict[int, Recognizer]:
    """By row id."""
    return {row.pk: recognizer_of(row) for row in rows_of(RecognizerConfig, version)}


def settings_of(version: PolicyVersion) -> dict[str, Any]:
    """Every setting, in a config file's shape."""
    return Policy.model_validate(version.settings).model_dump(mode="json", include=set(SETTINGS))


def without_lists(version: PolicyVersion) -> Policy:
    """Quick, however long the lists are."""
    return assembled(version.settings, list(recognizers_of(version).values()))


def assembled(settings: dict[str, Any], recognizers: list[Recognizer]) -> Policy:
    patterns = [config for config in recognizers if isinstance(config, Pattern)]
    others = [config for config in recognizers if not isinstance(config, Pattern)]
    return Policy.model_validate(settings | {"patterns": patterns, "recognizers": others})


def listed_types(version: PolicyVersion) -> set[str]:
    rows = rows_of(ListEntry, version).filter(kind="deny").order_by()
    return set(rows.values_list("type", flat=True).distinct())


def read_version(version: PolicyVersion) -> Policy:
    entries = entries_of(version)
    denied = [{"value": e.value, "type": e.type} for e in entries if e.kind == "deny"]
    allowed = tuple(entry.value for entry in entries if entry.kind == "allow")
    lists = {"allow": allowed, "deny": _DENY_ENTRIES.validate_python(denied)}
    return without_lists(version).model_copy(update=lists)
