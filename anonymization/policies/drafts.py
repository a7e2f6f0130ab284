"""List entries that are tried out before they go live.

Each change makes a new draft row, so that a run stays on the content that it started with.
"""

from collections.abc import Sequence

import orjson
from django.core.exceptions import ValidationError

from anonymization.models import PolicyVersion, StoredPolicy
from anonymization.policies import lists
from anonymization.policies.editing import editing
from anonymization.policies.rows import Vault
from anonymization.policies.versions import Entry, draft_entries, live_version
from audit.actor import Actor
from audit.record import record
from tenants.access import Permission
from tenants.changes import Saved, changing

MAX_DRAFT_ENTRIES = 2000


def open_draft(policy: StoredPolicy) -> PolicyVersion | None:
    return PolicyVersion._base_manager.filter(policy=policy, is_open=True).first()


def add_to_draft(policy: StoredPolicy, actor: Actor, entry: Entry) -> PolicyVersion:
    with changing(actor, policy.tenant, Permission.CONFIGURE):
        entry, draft = lists.checked(entry), open_draft(policy)
        entries = [e for e in (draft_entries(draft) if draft else []) if not _same(e, entry)]
        if len(entries) >= MAX_DRAFT_ENTRIES:
            raise ValidationError(f"A draft holds up to {MAX_DRAFT_ENTRIES:,} entries. Publish it.")
        return _new_draft(policy, actor, [*entries, entry])


def remove_from_draft(policy: StoredPolicy, actor: Actor, seen_id: int, position: int) -> None:
    """`position` counts in the draft with the id `seen_id`, which must still be the open one."""
    with changing(actor, policy.tenant, Permission.CONFIGURE):
        draft = _required(policy)
        if draft.pk != seen_id:
            raise ValidationError("The draft has changed meanwhile. Look at it again.")
        if kept := [entry for n, entry in enumerate(draft_entries(draft)) if n != position]:
            _new_draft(policy, actor, kept)
        else:
            discard_draft(policy, actor)


def current_draft(policy: StoredPolicy, actor: Actor) -> PolicyVersion:
    """The open draft, moved onto the live version if the policy has changed beneath it."""
    with changing(actor, policy.tenant, Permission.CONFIGURE):
        draft = _required(policy)
        behind = draft.number != live_version(policy).number
        return _new_draft(policy, actor, draft_entries(draft)) if behind else draft


def publish_draft(
    policy: StoredPolicy, actor: Actor, *, seen: PolicyVersion | None = None
) -> Saved:
    """`seen` is the draft that the caller measured, which must still be the open one."""
    with editing(policy, actor) as change:
        draft = _required(policy)
        if seen and seen.pk != draft.pk:
            raise ValidationError("The draft has changed since. Run it again before publishing.")
        lists.add(change, lists.rows_for(policy, draft_entries(draft)))
        change.same_as = draft if draft.number == change.base.number else None
        _close(policy)
    return change.saved


def discard_draft(policy: StoredPolicy, actor: Actor) -> None:
    with changing(actor, policy.tenant, Permission.CONFIGURE):
        _record(actor, "policy.draft_discarded", policy, _required(policy))
        _close(policy)


def _same(one: Entry, other: Entry) -> bool:
    return one.value.casefold() == other.value.casefold()


def _required(policy: StoredPolicy) -> PolicyVersion:
    if draft := open_draft(policy):
        return draft
    raise ValidationError("This policy has no draft.")


def _close(policy: StoredPolicy) -> None:
    PolicyVersion.objects.filter(policy=policy, is_open=True).update(is_open=False)


def _new_draft(policy: StoredPolicy, actor: Actor, entries: Sequence[Entry]) -> PolicyVersion:
    _close(policy)
    live = live_version(policy)
    draft = PolicyVersion.objects.create(
        policy=policy,
        number=live.number,
        settings=live.settings,
        summary=f"List entries in the draft: {len(entries)}",
        author=actor.name,
        is_draft=True,
        is_open=True,
        encrypted_draft_entries=Vault(policy.pk).seal(
            orjson.dumps(entries, default=tuple).decode()
        ),
    )
    _record(actor, "policy.draft_changed", policy, draft)
    return draft


def _record(actor: Actor, action: str, policy: StoredPolicy, draft: PolicyVersion) -> None:
    record(
        actor,
        action,
        tenant=policy.tenant.slug,
        resource_type="policy",
        resource_id=policy.pk,
        details={"name": policy.name, "draft": draft.pk, "summary": draft.summary},
    )
