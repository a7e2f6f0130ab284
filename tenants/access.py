"""Who may do what, and the only way from a user to a tenant's objects.

Each function here that leaves the current scope does so to enter the right one.
"""

from dataclasses import dataclass
from enum import StrEnum

from django.contrib.auth.models import AnonymousUser, User
from django.core.exceptions import PermissionDenied
from django.db.models import Q, QuerySet
from django_scopes import scope, scopes_disabled

from audit.actor import Actor
from tenants.models import Membership, ModelRoute, Project, Provider, Role, Tenant


class Permission(StrEnum):
    READ_TRAIL = "read the audit trail"
    READ_CONFIG = "read the configuration"
    READ_CONFIDENTIAL = "read lists, patterns and documents"
    CONFIGURE = "change the configuration"
    MANAGE = "manage the tenant and its members"
    PLATFORM = "manage the platform"


_READING = frozenset({Permission.READ_TRAIL, Permission.READ_CONFIG})
_OPERATING = _READING | {Permission.READ_CONFIDENTIAL, Permission.CONFIGURE}
GRANTS = {
    Role.COMPLIANCE: _READING,
    Role.OPERATOR: _OPERATING,
    Role.OWNER: _OPERATING | {Permission.MANAGE},
}


@dataclass(frozen=True, kw_only=True)
class UserActor(Actor):
    """A person, in the admin or the management API."""

    user: User


@dataclass(frozen=True)
class SystemActor(Actor):
    """A command on the server. Whoever can run one holds the platform's secret anyway."""


# A plain Actor, such as a project's key, may do nothing here.
Someone = User | AnonymousUser | Actor


def _active_user(who: Someone) -> User | None:
    user = who.user if isinstance(who, UserActor) else who
    return user if isinstance(user, User) and user.is_active else None


def is_platform_admin(who: Someone) -> bool:
    user = _active_user(who)
    return user.is_superuser if user else isinstance(who, SystemActor)


def role_in(who: Someone, tenant: Tenant) -> Role | None:
    """A platform administrator needs no role, and often has none."""
    user = _active_user(who)
    if user is None:
        return None
    with scope(tenant=tenant):
        role = Membership.objects.filter(user=user).values_list("role", flat=True).first()
    return Role(role) if role else None


def permissions(who: Someone, tenant: Tenant | None) -> frozenset[Permission]:
    """With no tenant: on what all tenants share."""
    if is_platform_admin(who):
        return frozenset(Permission)
    role = role_in(who, tenant) if tenant else None
    return GRANTS[role] if role else frozenset()


def can(who: Someone, tenant: Tenant | None, permission: Permission) -> bool:
    return permission in permissions(who, tenant)


def require(who: Someone, tenant: Tenant | None, permission: Permission) -> None:
    if not can(who, tenant, permission):
        if tenant is None or permission is Permission.PLATFORM:
            raise PermissionDenied("Only a platform administrator may do this.")
        raise PermissionDenied(f"Your role does not let you {permission}.")


def tenants_of(who: Someone) -> QuerySet[Tenant]:
    if is_platform_admin(who):
        return Tenant.objects.all()
    user = _active_user(who)
    return Tenant.objects.filter(memberships__user=user) if user else Tenant.objects.none()


def get_tenant(who: Someone, slug: str, permission: Permission) -> Tenant:
    """To an outsider a tenant does not exist (Tenant.DoesNotExist); a member is denied."""
    tenant = tenants_of(who).get(slug=slug)
    require(who, tenant, permission)
    return tenant


def project_at(path: str) -> Project:
    """The project TENANT/PROJECT, for commands. Raises Project.DoesNotExist, naming the cause."""
    tenant_slug, _, slug = path.partition("/")
    if not slug:
        raise Project.DoesNotExist(f"Name the project as TENANT/PROJECT, not as '{path}'.")
    tenant = Tenant.objects.filter(slug=tenant_slug).first()
    if tenant is None:
        raise Project.DoesNotExist(f"There is no tenant '{tenant_slug}'.")
    with scope(tenant=tenant):
        projects = {project.slug: project for project in tenant.projects.all()}
    if slug not in projects:
        known = ", ".join(projects) or "none"
        raise Project.DoesNotExist(f"'{tenant_slug}' has no project '{slug}'. It has: {known}.")
    return projects[slug]


def _own_or_shared(tenant: Tenant | None) -> Q:
    return Q(tenant=tenant) | Q(tenant=None)


def usable_providers(tenant: Tenant | None) -> QuerySet[Provider]:
    """The tenant's own and the shared ones; with no tenant, only the shared ones."""
    with scopes_disabled():
        return Provider.objects.filter(_own_or_shared(tenant))


def usable_routes(tenant: Tenant | None) -> QuerySet[ModelRoute]:
    """The tenant's own and the shared ones; with no tenant, only the shared ones."""
    with scopes_disabled():
        return ModelRoute.objects.filter(_own_or_shared(tenant))
