"""Projects and people, made through the real write functions, each under a tenant of its own."""

import uuid
from dataclasses import dataclass

import pytest

PASSWORD = "correct horse battery staple"


@dataclass
class Made:
    tenant: object
    project: object
    key: str

    @property
    def path(self):
        return self.project.path

    @property
    def policy(self):
        from anonymization.policies.versions import policy_of

        return policy_of(self.project)


@dataclass
class Cast:
    """Users of `made.tenant`, an owner of another tenant, and a platform administrator."""

    made: Made
    other: Made
    owner: object
    operator: object
    compliance: object
    outsider: object
    admin: object
    password: str = PASSWORD

    @property
    def tenant(self):
        return self.made.tenant

    @property
    def project(self):
        return self.made.project


def acting(user):
    from tenants.access import UserActor

    return UserActor(f"user:{user.username}", user=user)


@pytest.fixture(scope="session")
def system(database):
    from tenants.access import SystemActor

    return SystemActor("tests")


@pytest.fixture(scope="session")
def make_project(system):
    from allonym.config_file import apply_config
    from tenants.access import project_at, usable_providers
    from tenants.keys import create_key
    from tenants.providers import save_provider

    def make(policy=None, providers=(), models=(), **fields):
        slug = f"t{uuid.uuid4().hex[:12]}"
        project = {"slug": "support", "policy": policy} | fields
        tenant = {"slug": slug, "models": list(models)}
        tenant["providers"] = [{k: p[k] for k in p if k != "api_key"} for p in providers]
        apply_config({"tenants": [tenant | {"projects": [project]}]}, system)
        made = project_at(f"{slug}/{project['slug']}")
        for given in providers:
            if "api_key" in given:  # which a config file does not take
                row = usable_providers(made.tenant).get(tenant=made.tenant, name=given["name"])
                save_provider(row, system, api_key=given["api_key"])
        return Made(made.tenant, made, create_key(made, system))

    return make


@pytest.fixture(scope="session")
def make_cast(make_project, system):
    from django.contrib.auth.models import User

    from tenants.members import add_member

    def make(**options):
        made, other = make_project(**options), make_project()

        def member(of, role):
            return add_member(of.tenant, system, f"{role}-{of.tenant.slug}", role, PASSWORD).user

        members = [member(made, role) for role in ("owner", "operator", "compliance")]
        admin = User.objects.create_superuser(f"admin-{made.tenant.slug}", password=PASSWORD)
        return Cast(made, other, *members, member(other, "owner"), admin)

    return make


@pytest.fixture
def cast(make_cast):
    return make_cast()
