from collections.abc import Iterable
from typing import Any, Self, cast

from django.http import StreamingHttpResponse
from django.utils import timezone

from allonym.console.pages import Link, Page, url
from tenants.access import Permission


class TrailPage(Page):
    """Shows the chosen tenant's trail. Verifying and exporting change nothing, so readers may."""

    needs: Permission | None = Permission.READ_TRAIL
    needs_to_post: Permission | None = Permission.READ_TRAIL
    platform = False

    @classmethod
    def of_the_platform(cls) -> type[Self]:
        changed = {"platform": True, "needs": Permission.PLATFORM, "needs_tenant": False}
        return cast(type[Self], type(cls.__name__, (cls,), changed))

    @property
    def slug(self) -> str:
        return "" if self.platform else self.request.tenant.slug

    def link(self, name: str, *args: object) -> str:
        return url(f"{'platform' if self.platform else 'audit'}_{name}", *args)

    def get_title(self) -> str:
        return "Platform trail" if self.platform else self.title

    def get_tabs(self) -> list[Link]:
        tabs = [("Events", self.link("auditlog_changelist")), ("Integrity", self.link("integrity"))]
        return tabs if self.platform else []

    def get_context_data(self, **kwargs: Any) -> dict[str, Any]:
        return super().get_context_data(events_url=self.link("auditlog_changelist"), **kwargs)


def download(lines: Iterable[bytes], tenant: str, name: str, kind: str) -> StreamingHttpResponse:
    """`name` ends with the file's extension."""
    filename = f"{tenant or 'platform'}-{timezone.now():%Y%m%d-%H%M%S}-{name}"
    disposition = {"Content-Disposition": f'attachment; filename="{filename}"'}
    return StreamingHttpResponse(lines, content_type=kind, headers=disposition)
