"""Changing a policy's allow and deny lists."""

from collections.abc import Collection, Iterable, Sequence

from django.core.exceptions import ValidationError

from anonymization.engine.normalizing import folded
from anonymization.engine.policy import DenyEntry
from anonymization.models import ListEntry, ListKind, StoredPolicy
from anonymization.policies.checks import parsed
from anonymization.policies.editing import Change, Counts, editing
from anonymization.policies.rows import Vault, rows_of, update_rows
from anonymization.policies.versions import Entry
from audit.actor import Actor
from tenants.changes import UNSTORABLE

MAX_ENTRIES = 500_000
_LOOKED_UP_ONE_BY_ONE = 500

Rows = dict[str, ListEntry]  # not saved yet, by digest


def add_entries(policy: StoredPolicy, actor: Actor, entries: Iterable[Entry]) -> Counts:
    """An entry that is there already is skipped, or takes the new type."""
    wanted = rows_for(policy, entries)
    with editing(policy, actor) as change:
        add(change, wanted)
    return Counts(len(change.added), len(change.removed))


def replace_list(
    policy: StoredPolicy,
    actor: Actor,
    kind: str,
    entries: Sequence[Entry],
    *,
    of_type: str = "",
    confirmed: bool = False,
) -> Counts:
    """With `of_type`, deny entries of other types stay as they are."""
    wanted = rows_for(policy, (entry._replace(kind=kind) for entry in entries))
    with editing(policy, actor, confirmed=confirmed) as change:
        among = {}
        if of_type and kind == "deny":
            among["type"] = checked(Entry(kind, "any", of_type)).type
        replace(change, kind, wanted, **among)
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


def add(change: Change, wanted: Rows) -> None:
    _add(change, wanted)
    _check_size(change)


def replace(change: Change, kind: str, wanted: Rows, **among: object) -> None:
    """Removes, of the rows that fit `among`, those that are not given."""
    _add(change, wanted, from_file=bool(among.get("from_file")), retyping=among.get("type"))
    rows = rows_of(ListEntry, change.base).filter(kind=kind, **among)
    found = rows.values_list("pk", "digest")
    gone = [ListEntry(pk=pk, kind=kind) for pk, digest in found if digest not in wanted]
    change.removed += gone
    # An export that has failed upstream looks just like an empty list.
    if kind == "deny" and gone and not wanted:
        change.risks.append(f"No entry replaces the {len(gone):,} that go off the deny list.")
    _check_size(change)


def rows_for(policy: StoredPolicy, entries: Iterable[Entry]) -> Rows:
    """Best made before the change begins: on SQLite, every call's audit row waits for its end."""
    wanted: dict[str, Entry] = {}
    vault = Vault(policy.pk)
    for number, given in enumerate(entries, 1):
        try:
            entry = checked(given)
            first = wanted.setdefault(vault.digest(entry.kind, identity(entry)), entry)
            check_same_type(first, entry)
        except ValidationError as error:
            place = f"Entry {number}: " if number > 1 else ""
            causes = error.message_dict.items()
            raise ValidationError({name: place + said[0] for name, said in causes}) from None
    return {
        digest: ListEntry(
            policy_id=policy.pk,
            kind=entry.kind,
            type=entry.type,
            digest=digest,
            encrypted=vault.seal(entry.value),
        )
        for digest, entry in wanted.items()
    }


def check_same_type(first: Entry, repeat: Entry) -> None:
    """Types can have different actions, so neither may win unnoticed."""
    if first.type != repeat.type:
        raise ValidationError({"type": f"This value is also listed as {first.type}. Keep one."})


def _check_size(change: Change) -> None:
    growth = len(change.added) - len(change.removed)
    if growth > 0 and rows_of(ListEntry, change.base).count() + growth > MAX_ENTRIES:
        raise ValidationError(f"A policy's lists hold up to {MAX_ENTRIES:,} entries.")


def _add(change: Change, wanted: Rows, *, from_file: bool = False, retyping: object = None) -> None:
    """`retyping` is the only type that an entry may lose; None means any."""
    live = rows_of(ListEntry, change.base).order_by()
    rows = live.filter(digest__in=wanted) if len(wanted) <= _LOOKED_UP_ONE_BY_ONE else live
    present = {row[0]: row[1:] for row in rows.values_list("digest", "pk", "type", "from_file")}
    adopted = []
    for digest, entry in wanted.items():
        if digest in present:
            pk, stored_type, was_from_file = present[digest]
            if stored_type == entry.type or retyping not in (None, stored_type):
                adopted += [pk] if from_file and not was_from_file else []
                continue
            change.removed.append(ListEntry(pk=pk, kind=entry.kind))
        entry.from_file = from_file
        change.added.append(entry)
    update_rows(ListEntry, adopted, from_file=True)
