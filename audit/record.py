from collections.abc import Mapping
from typing import Any

from django.db import connection, transaction

from audit.actor import Actor
from audit.inserts import insert, new_row
from audit.models import AuditLog


def record(
    actor: Actor,
    action: str,
    *,
    tenant: str,
    project: str = "",
    resource_type: str = "",
    resource_id: object = "",
    before: Mapping[str, Any] | None = None,
    after: Mapping[str, Any] | None = None,
    details: Mapping[str, Any] | None = None,
) -> None:
    """Adds a row in the caller's transaction, so that a change and its row commit together.

    `tenant` is a slug, or "" for the platform. Nothing given may hold a secret or personal data
    from a text or a list.
    """
    change = {"before": before, "after": after}
    row = AuditLog(
        tenant=tenant,
        project=project,
        actor=actor.name,
        action=action,
        resource_type=resource_type,
        resource_id=str(resource_id),
        request_id=actor.request_id,
        ip_address=actor.ip_address or "",
        user_agent=actor.user_agent,
        details={**(details or {}), **{k: v for k, v in change.items() if v is not None}},
    )
    with transaction.atomic(savepoint=False), connection.wrap_database_errors:
        insert(connection.connection, [new_row(row)])
