"""Changing a policy's allow and deny lists."""

from collections.abc import Collection, Iterable

from django.core.exceptions import ValidationError

from anonymization.engine.normalizing import folded
from anonymization.engine.policy import DenyEntry
from anonymization.models import ListEntry, ListKind, StoredPolicy
from anonymization.policies.checks import parsed
from anonymization.policies.editing import Change, Counts, editing
from anonymization.policies.rows import digest_of, rows_of, sealed
from anonymization.policies.versions import Entry
from audit.actor import Actor
from tenants.changes import UNSTORABLE

MAX_ENTRIES = 500_000
_LOOKED_UP_ONE_BY_ONE = 500


def add_entries(policy: StoredPolicy, actor: Actor, entries: Iterable[Entry]) -> Counts:
    """An entry that is there already is skipped, or takes the new type."""
    with editing(policy, actor) as change:
        add(change, entries)
    return Counts(len(change.added), len(change.removed))


def replace_list(
    policy: StoredPolicy, actor: Actor, kind: str, entries: Iterable[Entry], *, of_type: str = ""
) -> Counts:
    """With `of_type`, deny entries of other types stay."""
    with editing(policy, actor) as change:
        replace(change, kind, entries, **({"type": of_type} if of_type else {}))
    return Counts(len(change.added), len(change.removed))


def remove_entries(policy: StoredPolicy, actor: Actor, ids: Collection[int]) -> Counts:
    with editing(policy, actor) as change:
        change.removed += rows_of(ListEntry, change.base).filter(pk__in=ids)
    return Counts(0, len(change.removed))


def checked(entry: Entry) -> Entry:
    """With its value tidied, and the type that its kind of list gives it."""
    if entry.kind not in ListKind.values:
        raise ValidationError({"kind": "A list is either allow or deny."})
    if UNSTORABLE.search(entry.value):
        raise ValidationError({"value": "This holds a character that is not text."})
    typed = {"type": entry.type} if entry.kind == "deny" and entry.type else {}
    valid = parsed(DenyEntry, {"value": " ".join(entry.value.split()), **typed})
    if not any(map(str.isalnum, valid.value)):
        raise ValidationError({"value": "An entry needs a letter or a digit."})
    return Entry(entry.kind, valid.value, valid.type if entry.kind == "deny" else "")


def identity(entry: Entry) -> str:
    """Entries that match the same texts are one entry."""
    return folded(entry.value) if entry.kind == "deny" else entry.value.casefold()


def add(change: Change, entries: Iterable[Entry], *, from_file: bool = False) -> set[str]:
    """Returns the digests of all the entries given."""
    policy, live = change.policy, rows_of(ListEntry, change.base).defer("encrypted")
    wanted = {digest_of(policy, e.kind, identity(e)): e for e in map(checked, entries)}
    few = len(wanted) <= _LOOKED_UP_ONE_BY_ONE
    present = {row.digest: row for row in (live.filter(digest__in=wanted) if few else live)}
    if live.count() + len(wanted.keys() - present.keys()) > MAX_ENTRIES:
        raise ValidationError(f"A policy's lists hold up to {MAX_ENTRIES:,} entries.")
    for digest, entry in wanted.items():
        if row := present.get(digest):
            if row.type == entry.type:
                continue
            change.removed.append(row)
        change.added.append(
            ListEntry(
                policy=policy,
                kind=entry.kind,
                type=entry.type,
                digest=digest,
                encrypted=sealed(policy.pk, entry.value),
                from_file=from_file,
            )
        )
    return set(wanted)


def replace(change: Change, kind: str, entries: Iterable[Entry], **among: object) -> None:
    """Removes, of the rows that fit `among`, those that are not given."""
    given = (entry._replace(kind=kind) for entry in entries)
    kept = add(change, given, from_file=bool(among.get("from_file")))
    rows = rows_of(ListEntry, change.base).filter(kind=kind, **among).defer("encrypted")
    change.removed += (row for row in rows if row.digest not in kept)
