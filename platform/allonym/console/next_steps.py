"""The way from a new install to a protected call."""

from typing import NamedTuple

from allonym.console.pages import url
from audit.models import Outcome, RoutingLog
from tenants.access import usable_providers, usable_routes
from tenants.models import ApiKey, Project, Tenant


class Step(NamedTuple):
    title: str
    why: str
    button: str
    url: str
    done: bool


def next_steps(tenant: Tenant) -> list[Step]:
    project = Project.objects.order_by("-id").first()
    return [
        Step(
            "Connect a provider",
            "OpenAI, Anthropic, Azure or a server of your own. Echo needs no account.",
            "Add a provider",
            url("tenants_provider_add"),
            usable_providers(tenant).exists(),
        ),
        Step(
            "Offer a model",
            "Choose the name that applications will ask for, and where it leads.",
            "Add a model route",
            url("tenants_modelroute_add"),
            usable_routes(tenant).exists(),
        ),
        Step(
            "Create a project",
            "It masks names and identifiers from its first call.",
            "Add a project",
            url("tenants_project_add"),
            project is not None,
        ),
        Step(
            "See it work",
            "Paste a text, see what the provider would get, and send it.",
            "Open the playground",
            url("playground") + (f"?project={project.slug}" if project else ""),
            RoutingLog.objects.filter(tenant=tenant.slug, outcome=Outcome.COMPLETED).exists(),
        ),
        Step(
            "Connect an application",
            "It changes its base URL and its key, and nothing else.",
            "Create a key",
            url("tenants_apikey_add") + (f"?project={project.pk}" if project else ""),
            ApiKey.objects.exists(),
        ),
    ]
