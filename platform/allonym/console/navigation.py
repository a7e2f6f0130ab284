"""The sidebar."""

from typing import Any, NamedTuple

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
    ],
    "Configure": [],
    "Measure": [
        Item("Corpora", "library_books", "corpora", Permission.READ_CONFIG),
        Item("Evaluations", "speed", "runs", Permission.READ_CONFIG),
    ],
    "Audit": [],
    "Tenant": [],
    "Platform": [],
}


def sidebar(request: ConsoleRequest) -> list[dict[str, Any]]:
    """In unfold's shape. The item with the longest link that starts the path is the active one."""
    links = {
        item: reverse(f"admin:{item.url_name}")
        for items in GROUPS.values()
        for item in items
        if _is_shown(request, item)
    }
    home = reverse("admin:index")
    within = [link for link in links.values() if link != home and request.path.startswith(link)]
    active = max(within, key=len, default=request.path)
    return [
        {
            "title": title,
            "items": [
                {
                    "title": item.title,
                    "icon": item.icon,
                    "link": links[item],
                    "active": links[item] == active,
                    "has_permission": True,
                }
                for item in items
                if item in links
            ],
        }
        for title, items in GROUPS.items()
    ]


def _is_shown(request: ConsoleRequest, item: Item) -> bool:
    if item.needs is None:
        return True
    has_tenant = bool(request.tenant) or item.needs is Permission.PLATFORM
    return has_tenant and item.needs in request.permissions
