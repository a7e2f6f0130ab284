"""What `serve --demo` creates on first start, and prints."""

from dataclasses import dataclass

from django.contrib.auth.models import User
from django.db import transaction
from django.db.models import Q
from django_scopes import scopes_disabled

from allonym.administrators import create_administrator
from anonymization.evaluation.demo import create_demo_corpus
from anonymization.projects import save_project
from audit.models import AuditLog
from tenants.access import SystemActor
from tenants.keys import create_key
from tenants.models import ModelRoute, Project, Provider, RouteTarget, Tenant
from tenants.providers import save_provider
from tenants.routes import save_route
from tenants.routing import ECHO_URL
from tenants.tenancy import save_tenant

TENANT, PROJECT, ADMIN, MODEL = "demo", "demo", "admin", "echo"
PROMPT = "Write to Odile Brankov at odile.brankov@example.org."
ACTOR = SystemActor("demo")


@dataclass(frozen=True)
class Credentials:
    key: str
    password: str | None  # None: there was an administrator already


@transaction.atomic
def create_demo() -> Credentials | None:
    """None if it has been created before, even if it has been deleted since."""
    if AuditLog._base_manager.filter(tenant=TENANT).exists():
        return None
    tenant = Tenant(slug=TENANT, name="Demo")
    save_tenant(tenant, ACTOR)
    project = Project(tenant=tenant, slug=PROJECT)
    save_project(project, ACTOR)
    _create_echo()
    create_demo_corpus(tenant, ACTOR)
    taken = User.objects.filter(Q(is_superuser=True) | Q(username__iexact=ADMIN)).exists()
    password = None if taken else create_administrator(ADMIN, ACTOR)
    return Credentials(create_key(project, ACTOR, name="Demo"), password)


def _create_echo() -> None:
    """At the tier of a commercial API, so that what it is sent is masked."""
    with scopes_disabled():  # shared providers and routes have no tenant
        named = (model.objects.filter(tenant=None, name=MODEL) for model in (Provider, ModelRoute))
        if any(rows.exists() for rows in named):
            return
    provider = Provider(name=MODEL, base_url=ECHO_URL, tier=4)
    save_provider(provider, ACTOR)
    save_route(ModelRoute(name=MODEL), ACTOR, [RouteTarget(provider=provider)])


def welcome(address: str, new: Credentials | None) -> str:
    if new is None:
        key = "$ALLONYM_KEY"
        lines = [
            f"The password and key were shown on first start. `allonym admin reset {ADMIN}` and",
            f"`allonym key create {TENANT}/{PROJECT}` make new ones.",
        ]
    else:
        key = new.key
        lines = [f"User:     {ADMIN}", f"Password: {new.password}"] if new.password else []
        lines += [f"API key:  {key}", "These are shown only once."]
    body = f'{{"model": "{MODEL}", "messages": [{{"role": "user", "content": "{PROMPT}"}}]}}'
    curl = (
        f'curl {address}/v1/chat/completions -H "Authorization: Bearer {key}" '
        f"-H 'Content-Type: application/json' -d '{body}'"
    )
    advice = "The echo model is sent this with placeholders, and its answer comes back restored:"
    return "\n".join([*lines, "", advice, "", curl, ""])
