"""Providers and routes that all tenants share: each may look, and none may change them."""

from typing import Any, TypeVar

from django.core.exceptions import PermissionDenied
from django.http import HttpRequest, HttpResponseBase

from allonym.console.rows import RowPage
from allonym.templatetags.console import badge
from tenants.access import Permission
from tenants.models import ModelRoute, Provider

S = TypeVar("S", Provider, ModelRoute)


class SharedRowPage(RowPage[S]):
    def may_change(self) -> bool:
        shared = "pk" in self.kwargs and self.row.tenant_id is None
        return self.may(Permission.PLATFORM if shared else Permission.CONFIGURE)

    def dispatch(self, request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponseBase:
        if request.method == "POST" and self.may(Permission.CONFIGURE) and not self.may_change():
            raise PermissionDenied("Only a platform administrator may change what is shared.")
        return super().dispatch(request, *args, **kwargs)


def owner_badge(row: Provider | ModelRoute) -> str:
    return badge("This tenant") if row.tenant_id else badge("All tenants", "info")
