"""What differs between two versions, and going back to an older one."""

from dataclasses import dataclass
from typing import Any

from django.db.models import Exists, OuterRef, Q, QuerySet

from anonymization.models import ListEntry, PolicyVersion, RecognizerConfig, StoredPolicy
from anonymization.policies import versions
from anonymization.policies.editing import editing
from anonymization.policies.recognizers import check_recognizer
from anonymization.policies.rows import R, rows_of
from audit.actor import Actor
from tenants.changes import Saved


@dataclass(frozen=True)
class Diff:
    """Read a row with versions.entry_of or versions.recognizer_of."""

    settings: dict[str, tuple[Any, Any]]  # before and after; a type's as `actions.PERSON`
    entries_added: QuerySet[ListEntry]
    entries_removed: QuerySet[ListEntry]
    recognizers_added: QuerySet[RecognizerConfig]
    recognizers_removed: QuerySet[RecognizerConfig]


def diff(old: PolicyVersion, new: PolicyVersion) -> Diff:
    before, after = _flat(old), _flat(new)
    settings = {key: (before.get(key), after.get(key)) for key in before | after}
    return Diff(
        {key: pair for key, pair in settings.items() if pair[0] != pair[1]},
        _only_in(ListEntry, new, old),
        _only_in(ListEntry, old, new),
        _only_in(RecognizerConfig, new, old),
        _only_in(RecognizerConfig, old, new),
    )


def return_to(policy: StoredPolicy, actor: Actor, number: int, *, confirmed: bool = False) -> Saved:
    """Makes a new version that equals the older one."""
    with editing(policy, actor, confirmed=confirmed) as change:
        older = versions.version_numbered(policy, number)
        back = diff(change.base, older)
        for row in back.recognizers_added:
            check_recognizer(versions.recognizer_of(row), actor)
        change.set(versions.settings_of(older))
        change.added += [*back.entries_added, *back.recognizers_added]
        change.removed += [*back.entries_removed, *back.recognizers_removed]
        change.summary, change.same_as = f"Returned to version {number}", older
    return change.saved


def _only_in(model: type[R], version: PolicyVersion, other: PolicyVersion) -> QuerySet[R]:
    """By content, since an entry that went and came back is a new row."""
    theirs = (
        rows_of(model, other).order_by().filter(digest=OuterRef("digest"), type=OuterRef("type"))
    )
    not_shared = Q(added_in__gt=other.number) | Q(removed_in__lte=other.number)
    return rows_of(model, version).filter(not_shared, ~Exists(theirs))


def _flat(version: PolicyVersion) -> dict[str, Any]:
    flat: dict[str, Any] = {}
    for key, value in versions.settings_of(version).items():
        flat |= (
            {f"{key}.{k}": v for k, v in value.items()} if isinstance(value, dict) else {key: value}
        )
    return flat
