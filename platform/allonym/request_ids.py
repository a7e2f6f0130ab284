"""Gives each request that Django serves an id and a log line. The relay does its own."""

import logging
import time
import uuid
from collections.abc import Callable

from django.http import HttpRequest, HttpResponse

from allonym.logs import request_id

logger = logging.getLogger(__name__)
METHODS = frozenset({"GET", "HEAD", "POST", "PUT", "PATCH", "DELETE", "OPTIONS"})

View = Callable[[HttpRequest], HttpResponse]


def new_request_id() -> str:
    return uuid.uuid4().hex


def middleware(get_response: View) -> View:
    def identify(request: HttpRequest) -> HttpResponse:
        started = time.monotonic()
        token = request_id.set(new_request_id())
        try:
            response = get_response(request)
            response["X-Request-ID"] = request_id.get()
            fields = {
                "method": request.method if request.method in METHODS else "other",
                # The route's pattern: the path itself is the caller's text.
                "route": request.resolver_match.route if request.resolver_match else None,
                "status": response.status_code,
                "latency_ms": round((time.monotonic() - started) * 1000),
            }
            logger.info("request", extra={"fields": fields})
            return response
        finally:
            request_id.reset(token)

    return identify
