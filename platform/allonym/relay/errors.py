"""Refusals, with the stable codes that clients rely on. No message quotes the caller's text."""

import logging
from collections.abc import Mapping

from anonymization.engine.errors import BlockedEntityError, DetectionError, EngineError
from anonymization.memory.errors import ThreadError
from audit.writer import AuditUnavailableError
from tenants.tiers import NoTargetError

logger = logging.getLogger(__name__)

STATUS = {
    "invalid_request": 400,
    "invalid_api_key": 401,
    "tier_below_minimum": 403,
    "location_not_allowed": 403,
    "opt_out_not_allowed": 403,
    "model_not_found": 404,
    "not_found": 404,
    "method_not_allowed": 405,
    "request_too_large": 413,
    "blocked_entity": 422,
    "unscannable_content": 422,
    "residual_personal_data": 422,
    "rate_limit_exceeded": 429,
    "internal_error": 500,
    "provider_unavailable": 502,
    "detection_unavailable": 503,
    "audit_unavailable": 503,
    "overloaded": 503,
}


class Refusal(Exception):
    def __init__(
        self,
        code: str,
        message: str,
        details: Mapping[str, object] | None = None,
        *,
        headers: Mapping[str, str] | None = None,
        status: int | None = None,
    ) -> None:
        super().__init__(message)
        self.code, self.message, self.details = code, message, dict(details or {})
        self.status = status or STATUS[code]
        self.headers = ({"retry-after": "1"} if self.status == 503 else {}) | dict(headers or {})


def invalid(message: str) -> Refusal:
    return Refusal("invalid_request", message)


def too_large(limit: int) -> Refusal:
    return Refusal("request_too_large", f"The request is larger than {limit:,} bytes.")


def as_refusal(error: Exception) -> Refusal:
    match error:
        case Refusal():
            return error
        case NoTargetError():
            return Refusal(error.code, str(error), error.details)
        case BlockedEntityError():
            return Refusal(error.code, str(error), {"types": error.types})
        case DetectionError():
            logger.error("Detection failed", exc_info=error)
            return Refusal(error.code, f"{error} Nothing was sent.")
        case EngineError():
            return Refusal(error.code, str(error))
        case ThreadError():
            return Refusal(error.code, str(error), status=error.status)
        case AuditUnavailableError():
            message = "The audit trail cannot be written, so nothing was sent."
            return Refusal("audit_unavailable", message)
    logger.error("A call failed", exc_info=error)
    return Refusal("internal_error", "The call failed inside the relay.")
