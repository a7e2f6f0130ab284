"""Creating, changing and deleting tenants."""

from collections.abc import Iterator

from django.core.exceptions import ValidationError

from audit.actor import Actor
from audit.models import AuditLog
from tenants.access import Permission
from tenants.changes import (
    Saved,
    changing,
    record_change,
    reloaded,
    require_confirmation,
    stored,
    tier_name,
    validate,
    values_of,
    write,
)
from tenants.models import Tenant

FIELDS = ("slug", "name", "minimum_inference_tier", "retention_days", "legal_hold")


def save_tenant(tenant: Tenant, actor: Actor, *, confirmed: bool = False) -> Saved:
    """Platform administrators create a tenant; its owners may change it."""
    with changing(actor, tenant if tenant.pk else None, Permission.MANAGE):
        old = stored(tenant, "slug")
        validate(tenant, FIELDS)
        if old is None:
            _check_slug_is_new(tenant.slug)
        risks = list(_risks(old, tenant)) if old else []
        require_confirmation(risks, confirmed)
        write(tenant, FIELDS)
        before, after = values_of(old, FIELDS), values_of(tenant, FIELDS)
        return record_change(
            actor, "tenant", tenant.pk, before, after, tenant=tenant, name=tenant.slug, risks=risks
        )


def delete_tenant(tenant: Tenant, actor: Actor) -> None:
    """Deletes all that the tenant has, except its audit trail."""
    with changing(actor, tenant, Permission.PLATFORM):
        tenant = reloaded(tenant)
        if tenant.legal_hold:
            raise ValidationError("This tenant is under legal hold, so it cannot be deleted.")
        before = values_of(tenant, FIELDS)
        record_change(actor, "tenant", tenant.pk, before, None, tenant=tenant, name=tenant.slug)
        tenant.delete()


def _check_slug_is_new(slug: str) -> None:
    if Tenant.objects.filter(slug=slug).exists():
        raise ValidationError({"slug": "There is already a tenant with this slug."})
    if AuditLog._base_manager.filter(tenant=slug).exists():
        raise ValidationError(
            {"slug": "A deleted tenant had this slug, and its audit trail still carries it."}
        )


def _risks(old: Tenant, new: Tenant) -> Iterator[str]:
    if new.minimum_inference_tier > old.minimum_inference_tier:
        yield f"The tenant's projects may then reach {tier_name(new.minimum_inference_tier)}."
    if old.legal_hold and not new.legal_hold:
        yield "The legal hold ends, so audit rows can be purged again."
    if new.retention_days and new.retention_days < (old.retention_days or float("inf")):
        age = "a day" if new.retention_days == 1 else f"{new.retention_days} days"
        yield f"Audit rows older than {age} will be purged for good."
