"""From rows to the immutable values that requests are routed by."""

from itertools import groupby

from tenants.access import usable_routes
from tenants.models import Project, Provider, RouteTarget, Tenant
from tenants.providers import credential_of
from tenants.routing import Limits, ProjectRules, Route, Target, Upstream


def upstream_of(provider: Provider) -> Upstream:
    api_key = credential_of(provider)
    return Upstream(
        id=provider.pk,
        name=provider.name,
        base_url=provider.base_url,
        tier=provider.tier,
        location=provider.location,
        speaks=frozenset(provider.speaks),
        api_key=api_key,
        key_missing=bool(provider.api_key_env and not api_key),
        auth_header=provider.auth_header,
        query=tuple(provider.query.items()),
        ca_bundle=provider.ca_bundle,
        timeout_seconds=provider.timeout_seconds,
        private_address_allowed=provider.private_address_allowed,
        legal_entity=provider.legal_entity,
        country=provider.country,
        retention_terms=provider.retention_terms,
    )


def routes_of(tenant: Tenant) -> tuple[Route, ...]:
    """The tenant's own, then the shared ones that they do not hide."""
    rows = RouteTarget.objects.filter(route__in=usable_routes(tenant))
    ordered = rows.select_related("route", "provider").order_by("route_id", "position")
    own: dict[str, Route] = {}
    shared: dict[str, Route] = {}
    for route, members in groupby(ordered, key=lambda row: row.route):
        targets = tuple(
            Target(upstream_of(row.provider), row.model, row.input_price, row.output_price)
            for row in members
        )
        (own if route.tenant_id else shared)[route.name] = Route(route.name, targets)
    visible = sorted(shared.keys() - own.keys())
    return (*(own[name] for name in sorted(own)), *(shared[name] for name in visible))


def rules_of(project: Project) -> ProjectRules:
    return ProjectRules(
        id=project.pk,
        tenant_id=project.tenant_id,
        tenant=project.tenant.slug,
        slug=project.slug,
        tenant_floor=project.tenant.minimum_inference_tier,
        floor=project.floor,
        privileged=project.privileged,
        allow_opt_out=project.allow_opt_out,
        locations=frozenset(project.allowed_locations),
        end_user_header=project.end_user_header.lower(),
        reference_header=project.reference_header.lower(),
        limits=Limits(project.requests_per_minute, project.tokens_per_minute),
        routes=routes_of(project.tenant),
    )
