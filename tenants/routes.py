"""Creating, changing and deleting model routes."""

from collections.abc import Sequence
from decimal import Decimal

from django.core.exceptions import ValidationError

from audit.actor import Actor
from tenants.access import Permission, usable_providers
from tenants.changes import (
    Saved,
    Values,
    changing,
    record_change,
    reloaded,
    stored,
    validate,
    write,
)
from tenants.models import ModelRoute, RouteTarget

MAX_TARGETS = 10


def save_route(route: ModelRoute, actor: Actor, targets: Sequence[RouteTarget]) -> Saved:
    """`targets` replace the route's own: the first choice, then the fallbacks."""
    with changing(actor, route.tenant, Permission.CONFIGURE):
        old = stored(route, "tenant")
        validate(route, ["name"])
        namesakes = ModelRoute.objects.filter(tenant=route.tenant, name=route.name)
        if namesakes.exclude(pk=route.pk).exists():
            raise ValidationError({"name": "There is already a route with this name."})
        _check_targets(route, targets)
        before = _described(old, targets_of(old)) if old else None
        after = _described(route, targets)
        write(route, ["name"])
        RouteTarget.objects.filter(route=route).delete()
        for position, target in enumerate(targets):
            target.pk, target.route, target.position = None, route, position
        RouteTarget.objects.bulk_create(targets)
        return record_change(
            actor, "route", route.pk, before, after, tenant=route.tenant, name=route.name
        )


def delete_route(route: ModelRoute, actor: Actor) -> None:
    with changing(actor, route.tenant, Permission.CONFIGURE):
        old = reloaded(route)
        before = _described(old, targets_of(old))
        record_change(actor, "route", old.pk, before, None, tenant=old.tenant, name=old.name)
        old.delete()


def targets_of(route: ModelRoute) -> list[RouteTarget]:
    return list(RouteTarget.objects.filter(route=route).select_related("provider"))


def _check_targets(route: ModelRoute, targets: Sequence[RouteTarget]) -> None:
    if not 1 <= len(targets) <= MAX_TARGETS:
        raise ValidationError({"targets": f"A route needs 1 to {MAX_TARGETS} targets."})
    usable = set(usable_providers(route.tenant).values_list("pk", flat=True))
    for number, target in enumerate(targets, 1):
        if target.provider_id not in usable:
            raise ValidationError({"targets": f"Target {number}: there is no such provider."})
        try:
            validate(target, ["model", "input_price", "output_price"])
        except ValidationError as error:
            causes = [f"Target {number}, {k}: {v[0]}" for k, v in error.message_dict.items()]
            raise ValidationError({"targets": causes}) from None


def _price(price: Decimal | None) -> str | None:
    return None if price is None else f"{price.normalize():f}"


def _described(route: ModelRoute, targets: Sequence[RouteTarget]) -> Values:
    described = [
        {
            "provider": target.provider.name,
            "shared": target.provider.tenant_id is None,
            "model": target.model,
            "input_price": _price(target.input_price),
            "output_price": _price(target.output_price),
        }
        for target in targets
    ]
    return {"name": route.name, "targets": described}
