"""Has anyone touched the log?"""

from typing import Any

from django.contrib import messages
from django.http import Http404, HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import redirect
from kombu.exceptions import OperationalError

from allonym.console.trail.base import TrailPage, download
from audit import export, seals, verifications
from audit.checkpoints import UnreadableError, read_checkpoints
from audit.models import Unsealed
from audit.signing import Signed, public_key
from audit.tasks import start_verification

MOST_CHECKPOINT_BYTES = 1 << 20
MOST_COUNTED = 10_000


class Integrity(TrailPage):
    title = "Integrity"
    lead = (
        "Each row carries a keyed hash, and new rows are sealed every minute under a signed chain. "
        "Verifying names any row or seal that was changed, forged or removed."
    )
    template_name = "console/trail/integrity.html"

    def context(self) -> dict[str, Any]:
        waiting = Unsealed.objects.filter(tenant=self.slug, rejected=False)
        return {
            "result": verifications.last_result(self.slug),
            "running": verifications.running(self.slug),
            "head": seals.head(self.slug),
            "waiting": waiting.values("row_id")[:MOST_COUNTED].count(),
            "most_counted": MOST_COUNTED,
            "public_key": public_key(),
            "download_url": self.link("download"),
        }

    def post(self, request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponse:
        try:
            if not start_verification(self.slug, self.request.actor, self._checkpoints()):
                messages.warning(request, "A verification is already running.")
        except UnreadableError as error:
            messages.error(request, f"Nothing was verified. {error}")
        except OperationalError:
            messages.error(request, "Nothing was verified: the task queue cannot be reached.")
        return redirect(self.link("integrity"))

    def _checkpoints(self) -> list[Signed]:
        upload = self.request.FILES.get("checkpoint")
        if not upload:
            return []
        content = upload.read(MOST_CHECKPOINT_BYTES + 1)
        if len(content) > MOST_CHECKPOINT_BYTES:
            raise UnreadableError("A file of checkpoints holds up to 1 MB.")
        found = read_checkpoints(content.splitlines())
        if own := [each for each in found if each.statement["tenant"] == self.slug]:
            return own
        raise UnreadableError("The file holds no checkpoint of this trail.")


class Download(TrailPage):
    def get(self, request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponseBase:  # type: ignore[override]
        what, actor = request.GET.get("file", "checkpoint"), self.request.actor
        if what == "bundle":
            lines = export.export_bundle(self.slug, actor)
        elif what == "checkpoint":
            lines = iter([export.export_checkpoint(self.slug, actor)])
        else:
            raise Http404
        return download(lines, self.slug, f"{what}.jsonl", export.CONTENT_TYPES["jsonl"])
