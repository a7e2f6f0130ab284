"""The text API's views. `consumer` runs them, once it has checked the key and the limits."""

from collections.abc import Callable
from typing import Any, NamedTuple, TypeVar

from django.core.exceptions import ValidationError
from django.http import HttpResponse
from django.urls import path
from drf_spectacular.utils import OpenApiResponse, extend_schema
from pydantic import BaseModel
from rest_framework.exceptions import NotAuthenticated
from rest_framework.parsers import JSONParser
from rest_framework.renderers import JSONRenderer
from rest_framework.request import Request
from rest_framework.views import APIView

from allonym.relay import body
from allonym.relay.caller import Caller
from allonym.relay.errors import Refusal, invalid
from allonym.relay.trail import Trail
from allonym.text_api import bodies, operations, presidio
from anonymization.engine.actions import Action
from anonymization.engine.deadline import Deadline
from anonymization.engine.document import dumps
from anonymization.memory.threads import erase_thread
from anonymization.policies.checks import parsed

Method = TypeVar("Method", bound=Callable[..., Any])


class Call(NamedTuple):
    caller: Caller
    trail: Trail
    deadline: Deadline


def _described(
    name: str, summary: str, request: type[BaseModel] | None, answer: type[BaseModel] | None
) -> Callable[[Method], Method]:
    responses = {
        200 if answer else 204: answer,
        "default": OpenApiResponse(bodies.Failure, "A refusal"),
    }
    security: Any = [{"projectKey": []}]
    return extend_schema(
        name, summary=summary, tags=["text"], request=request, responses=responses, auth=security
    )


class TextView(APIView):
    authentication_classes = permission_classes = throttle_classes = ()
    parser_classes = [JSONParser]
    renderer_classes = [JSONRenderer]
    http_method_names = ["post"]

    dialect: str
    audit_action = ""
    call: Call

    def initial(self, request: Request, *args: Any, **kwargs: Any) -> None:
        """Every answer is JSON, so there is nothing to negotiate."""
        if not hasattr(self, "call"):
            raise NotAuthenticated("The text API is served by `allonym serve` alone.")

    def get_authenticate_header(self, request: Request) -> str:
        return "Bearer"

    def handle_exception(self, exc: Exception) -> Any:
        if hasattr(self, "call"):
            raise exc  # the consumer audits it and answers in the relay's shape
        return super().handle_exception(exc)

    def operate(self, operation: Callable[..., Any], model: type[BaseModel]) -> Any:
        fields = body.parse(raw := self.request.body)
        if not isinstance(fields.get("text"), str | None):
            fields["text"] = body.parse_exactly(raw)["text"]
        try:
            request = parsed(model, fields, naming_unknown_keys=False)
        except ValidationError as error:
            faults = list(error.message_dict.items())[:3]
            raise invalid("; ".join(f"{where}: {said[0]}" for where, said in faults)) from None
        caller, trail, deadline = self.call
        return operation(request, caller.snapshot, trail, deadline)


def _json(answer: object, headers: dict[str, str] | None = None) -> HttpResponse:
    return HttpResponse(dumps(answer), "application/json", headers=headers)


class Anonymize(TextView):
    dialect, audit_action = "anonymize", "text.anonymize"

    @_described(dialect, "Replace personal data", bodies.AnonymizeBody, bodies.AnonymizeAnswer)
    def post(self, request: Request) -> HttpResponse:
        answer = self.operate(operations.anonymize, bodies.AnonymizeBody)
        if not body.fits(2 * len(answer.get("ticket", ""))):
            message = "The ticket would be too large to send back. Anonymize less at a time."
            raise Refusal("request_too_large", message)
        headers = {"x-allonym-anonymized": "true"}
        if warned := self.call.trail.findings.types(self.call.caller.snapshot.policy, Action.WARN):
            headers["x-allonym-warnings"] = ",".join(warned)
        return _json(answer, headers)


class Deanonymize(TextView):
    dialect, audit_action = "deanonymize", "text.deanonymize"

    @_described(dialect, "Put the values back", bodies.DeanonymizeBody, bodies.DeanonymizeAnswer)
    def post(self, request: Request) -> HttpResponse:
        answer = self.operate(operations.deanonymize, bodies.DeanonymizeBody)
        unknown = self.call.trail.restored["placeholders_unknown"]
        return _json(answer, {"x-allonym-unknown-placeholders": str(unknown)} if unknown else {})


class Analyze(TextView):
    dialect, audit_action = "analyze", "text.analyze"

    @_described(dialect, "Detect, in Presidio's format", presidio.AnalyzeBody, presidio.Results)
    def post(self, request: Request) -> HttpResponse:
        return _json(self.operate(presidio.analyze, presidio.AnalyzeBody))


class Thread(TextView):
    http_method_names = ["delete"]
    dialect = "threads"  # an erasure commits its audit row itself

    @_described("erase_thread", "Erase a conversation's memory", None, None)
    def delete(self, request: Request, thread_id: str) -> HttpResponse:
        erase_thread(self.call.caller.snapshot, thread_id, self.call.caller.actor)
        return HttpResponse(status=204)


VIEWS: dict[str, type[TextView]] = {
    "v1/anonymize": Anonymize,
    "v1/deanonymize": Deanonymize,
    "v1/threads/<path:thread_id>": Thread,
    "analyze": Analyze,
}

# Puts the views in the OpenAPI document.
urlpatterns = [path(route, view.as_view()) for route, view in VIEWS.items()]
