from tenants.models.projects import ApiKey, Project
from tenants.models.providers import ModelRoute, Provider, RouteTarget
from tenants.models.revision import Revision
from tenants.models.tenants import Membership, PersonalToken, Role, Tenant

__all__ = [
    "ApiKey",
    "Membership",
    "ModelRoute",
    "PersonalToken",
    "Project",
    "Provider",
    "Revision",
    "Role",
    "RouteTarget",
    "Tenant",
]
