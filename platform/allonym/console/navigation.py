"""The sidebar."""

from collections.abc import Iterable
from typing import NamedTuple

from django.urls import reverse

from allonym.console.scoping import ConsoleRequest
from tenants.access import Permission


class Item(NamedTuple):
    title: str
    icon: str
    url_name: str
    needs: Permission | None


GROUPS = {
    "": [
        Item("Dashboard", "space_dashboard", "index", None),
        Item("Playground", "science", "playground", Permission.CONFIGURE),
    ],
    "Configure": [
        Item("Projects", "folder", "tenants_project_changelist", Permission.READ_CONFIG),
        Item("Policies", "policy", "anonymization_storedpolicy_changelist", Permission.READ_CONFIG),
        Item("API keys", "key", "tenants_apikey_changelist", Permission.READ_CONFIG),
        Item("Providers", "cloud", "tenants_provider_changelist", Permission.READ_CONFIG),
        Item("Model routes", "alt_route", "tenants_modelroute_changelist", Permission.READ_CONFIG),
        Item("Conversations", "forum", "anonymization_thread_changelist", Permission.READ_CONFIG),
    ],
    "Measure": [
        Item("Corpora", "library_books", "corpora", Permission.READ_CONFIG),
        Item("Evaluations", "speed", "runs", Permission.READ_CONFIG),
    ],
    "Audit": [
        Item("Audit log", "receipt_long", "audit_auditlog_changelist", Permission.READ_TRAIL),
        Item("Routing log", "route", "audit_routinglog_changelist", Permission.READ_TRAIL),
        Item("Evidence report", "summarize", "audit_report", Permission.READ_TRAIL),
        Item("Integrity", "verified_user", "audit_integrity", Permission.READ_TRAIL),
    ],
    "Tenant": [
        Item("Members", "group", "tenants_membership_changelist", Permission.READ_CONFIG),
        Item("Settings", "settings", "tenant_settings", Permission.READ_CONFIG),
    ],
    "Platform": [
        Item("Tenants", "domain", "tenants_tenant_changelist", Permission.PLATFORM),
        Item("Platform trail", "history", "platform_auditlog_changelist", Permission.PLATFORM),
        Item("Users", "manage_accounts", "auth_user_changelist", Permission.PLATFORM),
        Item(
            "GLiNER models",
            "neurology",
            "anonymization_approvedmodel_changelist",
            Permission.PLATFORM,
        ),
    ],
}


Group = tuple[str, list[tuple[Item, str, bool]]]  # a title, and each item's link and if current


def sidebar(request: ConsoleRequest) -> list[Group]:
    links = {
        item: reverse(f"admin:{item.url_name}")
        for items in GROUPS.values()
        for item in items
        if _is_shown(request, item)
    }
    home = reverse("admin:index")
    current = nearest(request.path, set(links.values()) - {home}) or request.path
    groups = (
        (title, [(item, links[item], links[item] == current) for item in items if item in links])
        for title, items in GROUPS.items()
    )
    return [group for group in groups if group[1]]


def nearest(path: str, links: Iterable[str]) -> str:
    """The longest of the links that the path lies under."""
    return max(filter(path.startswith, links), key=len, default="")


def _is_shown(request: ConsoleRequest, item: Item) -> bool:
    if item.needs is None:
        return True
    has_tenant = bool(request.tenant) or item.needs is Permission.PLATFORM
    return has_tenant and item.needs in request.permissions
