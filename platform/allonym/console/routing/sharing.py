"""Providers and routes that all tenants share: each may look, and none may change them."""

from typing import TypeVar

from django.core.exceptions import PermissionDenied

from allonym.console.rows import RowPage
from allonym.templatetags.console import badge
from tenants.access import Permission
from tenants.models import ModelRoute, Provider

S = TypeVar("S", Provider, ModelRoute)


class SharedRowPage(RowPage[S]):
    def may_change(self) -> bool:
        shared = "pk" in self.kwargs and self.row.tenant_id is None
        return self.may(Permission.PLATFORM if shared else Permission.CONFIGURE)

    def admit(self) -> None:
        super().admit()
        changing = self.request.method == "POST" or self.needs is Permission.CONFIGURE
        if changing and not self.may_change():
            raise PermissionDenied("Only a platform administrator may change what is shared.")


def owner_badge(row: Provider | ModelRoute) -> str:
    return badge("This tenant") if row.tenant_id else badge("All tenants", "info")
