"""The one shape of the management API's errors."""

from collections.abc import Iterator
from typing import Any

from django.core import exceptions as django
from django.http import Http404
from kombu.exceptions import OperationalError as QueueError
from rest_framework import exceptions, serializers
from rest_framework.response import Response
from rest_framework.views import exception_handler

from anonymization.engine.errors import EngineError
from tenants.changes import RiskyChangeError

_CODES = {
    400: "invalid_request",
    401: "not_authenticated",
    403: "permission_denied",
    404: "not_found",
}
_NO_FIELD = (django.NON_FIELD_ERRORS, "non_field_errors")


class TooLarge(exceptions.APIException):
    status_code = 413
    default_code = "request_too_large"


class CauseSerializer(serializers.Serializer[Any]):
    code = serializers.CharField()
    message = serializers.CharField()
    causes = serializers.DictField(
        child=serializers.ListField(child=serializers.CharField()),
        required=False,
        help_text="With `invalid_request`: by the path of each field.",
    )
    risks = serializers.ListField(
        child=serializers.CharField(),
        required=False,
        help_text="With `confirmation_required`: what the change would let through.",
    )


class ErrorSerializer(serializers.Serializer[Any]):
    error = CauseSerializer()


def handle(error: Exception, context: dict[str, Any]) -> Response | None:
    if isinstance(error, RiskyChangeError):
        message = f'{" ".join(error.risks)} Send "confirm": true to go ahead.'
        return _problem(409, "confirmation_required", message, risks=error.risks)
    if isinstance(error, django.ValidationError):
        return _invalid(serializers.as_serializer_error(error))
    if isinstance(error, exceptions.ValidationError):
        return _invalid(error.detail)
    if isinstance(error, EngineError):
        status = 503 if error.code == "detection_unavailable" else 422
        return _problem(status, error.code, str(error))
    if isinstance(error, QueueError):
        return _problem(503, "queue_unavailable", "The task queue cannot be reached.")
    if isinstance(error, Http404 | django.ObjectDoesNotExist):
        error = exceptions.NotFound()
    if response := exception_handler(error, context):
        detail = response.data["detail"]
        code = _CODES.get(response.status_code, detail.code)
        response.data = {"error": {"code": code, "message": str(detail)}}
    return response


def _problem(status: int, code: str, message: str, **more: object) -> Response:
    return Response({"error": {"code": code, "message": message, **more}}, status)


def _invalid(detail: object) -> Response:
    causes: dict[str, list[str]] = {}
    for path, message in _flat(detail, ""):
        causes.setdefault(path, []).append(message)
    lines = [f"{path}: {said[0]}".removeprefix(": ") for path, said in causes.items()]
    causes.pop("", None)
    return _problem(400, "invalid_request", " ".join(lines[:10]), causes=causes)


def _flat(detail: object, path: str) -> Iterator[tuple[str, str]]:
    if isinstance(detail, dict):
        for key, inner in detail.items():
            step = f"[{key}]" if isinstance(key, int) else "" if key in _NO_FIELD else f".{key}"
            yield from _flat(inner, (path + step).lstrip("."))
    elif isinstance(detail, list):
        for position, inner in enumerate(detail):
            yield from _flat(inner, path if isinstance(inner, str) else f"{path}[{position}]")
    else:
        yield path, str(detail)
