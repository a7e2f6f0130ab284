"""/healthz, /readyz and /metrics.

They are middleware, and come first, because orchestrators and scrapers call a process by its own
address over plain HTTP, which the host check and the HTTPS redirect would turn away.
"""

from django.conf import settings
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.utils.crypto import constant_time_compare
from prometheus_client import CONTENT_TYPE_LATEST

from allonym import readiness
from allonym.metrics import exposition
from allonym.request_ids import View


def healthz(request: HttpRequest) -> HttpResponse:
    return JsonResponse({"status": "ok"})


def readyz(request: HttpRequest) -> HttpResponse:
    checks = readiness.checks()
    if all(checks.values()):
        return JsonResponse({"status": "ready", "checks": checks})
    return JsonResponse({"status": "not ready", "checks": checks}, status=503)


def metrics(request: HttpRequest) -> HttpResponse:
    """Needs a token even from loopback, which is where a proxy's callers come from."""
    given = request.headers.get("Authorization", "")
    if settings.METRICS_TOKEN and constant_time_compare(given, f"Bearer {settings.METRICS_TOKEN}"):
        return HttpResponse(exposition(), content_type=CONTENT_TYPE_LATEST)
    message = "Set ALLONYM_METRICS_TOKEN on the server, and send it as a bearer token."
    return JsonResponse({"error": message}, status=401, headers={"WWW-Authenticate": "Bearer"})


PROBES = {"/healthz": healthz, "/readyz": readyz, "/metrics": metrics}


def middleware(get_response: View) -> View:
    return lambda request: PROBES.get(request.path_info, get_response)(request)
