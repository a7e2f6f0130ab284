"""Purges each tenant's audit rows after its retention period, unless it is under legal hold."""

import logging
from datetime import timedelta

from django.db import transaction
from django.utils import timezone

from audit.actor import Actor
from audit.purge import DamagedTrailError, purge_some
from audit.seals import ChainMovedError
from tenants.models import Tenant

logger = logging.getLogger(__name__)


def purge_expired(actor: Actor) -> dict[str, int | DamagedTrailError]:
    """By tenant: the number of rows removed, or what stopped the purge."""
    results: dict[str, int | DamagedTrailError] = {}
    for slug in Tenant.objects.filter(retention_days__isnull=False).values_list("slug", flat=True):
        try:
            results[slug] = purge_tenant(slug, actor)
        except DamagedTrailError as error:
            logger.error("The trail of %s is not purged, because of %s", slug, str(error))
            results[slug] = error
    return results


def purge_tenant(slug: str, actor: Actor) -> int:
    total = 0
    while True:
        try:
            removed = _purge_step(slug, actor)
        except ChainMovedError:
            continue
        if not removed:
            return total
        total += removed


@transaction.atomic
def _purge_step(slug: str, actor: Actor) -> int:
    """The tenant's row stays locked, so nothing is removed after a hold has been saved."""
    tenant = Tenant.objects.select_for_update(no_key=True).filter(slug=slug).first()
    if tenant is None or tenant.legal_hold or not tenant.retention_days:
        return 0
    return purge_some(slug, timezone.now() - timedelta(days=tenant.retention_days), actor)
