"""The text API's endpoints. They share the relay's keys, limits, pool and audit rows."""

from collections.abc import Awaitable, Callable
from functools import partial
from typing import Any

from asgiref.sync import async_to_sync
from django.core.exceptions import ValidationError
from django.http import HttpResponse
from django.urls import path
from drf_spectacular.utils import OpenApiResponse, extend_schema
from pydantic import BaseModel, RootModel
from rest_framework.negotiation import BaseContentNegotiation
from rest_framework.renderers import JSONRenderer
from rest_framework.request import Request
from rest_framework.views import APIView

from allonym import logs
from allonym.relay import body, limits, pool
from allonym.relay.caller import Caller, authenticate
from allonym.relay.dialects.chat import Chat
from allonym.relay.errors import Refusal, as_refusal, invalid
from allonym.relay.trail import Trail
from allonym.text_api import bodies, operations, presidio
from anonymization.engine.document import dumps
from anonymization.memory.threads import erase_thread
from anonymization.policies.checks import parsed

Work = Callable[[Caller, Trail], Awaitable[HttpResponse]]


class AnalyzeAnswer(RootModel[list[presidio.AnalyzeResult]]):
    """For a list of texts, a list of such lists."""


def _described(
    summary: str, request: type[BaseModel] | None, answer: type[BaseModel] | None
) -> Any:
    responses = {
        200 if answer else 204: answer,
        "default": OpenApiResponse(bodies.Failure, "A refusal"),
    }
    security: Any = [{"projectKey": []}]
    return extend_schema(
        summary=summary, tags=["text"], request=request, responses=responses, auth=security
    )


class _AlwaysJson(BaseContentNegotiation):
    def select_renderer(self, request: Request, renderers: Any, format_suffix: Any = None) -> Any:
        return renderers[0], renderers[0].media_type


class TextView(APIView):
    authentication_classes = permission_classes = ()  # `respond` checks the project's key
    renderer_classes = [JSONRenderer]
    content_negotiation_class = _AlwaysJson

    def respond(self, name: str, work: Work) -> HttpResponse:
        return async_to_sync(self._respond)(name, work)

    def operate(self, operation: Callable[..., Any], model: type[BaseModel]) -> HttpResponse:
        raw, name = self.request._request.body, operation.__name__

        def run(caller: Caller, trail: Trail, deadline: Any) -> bytes:
            body.parse(raw)
            try:
                request = parsed(model, body.parse_exactly(raw), naming_unknown_keys=False)
            except ValidationError as error:
                raise invalid(
                    " ".join(f"{k}: {v[0]}" for k, v in error.message_dict.items())
                ) from None
            return dumps(operation(request, caller.snapshot, trail, deadline))

        async def work(caller: Caller, trail: Trail) -> HttpResponse:
            answer = await pool.run(partial(run, caller, trail), len(raw))
            await trail.served(f"text.{name}")
            return HttpResponse(answer, "application/json", headers={"cache-control": "no-store"})

        return self.respond(name, work)

    def http_method_not_allowed(self, request: Any, *args: Any, **kwargs: Any) -> Any:
        return self._refused(
            Refusal("method_not_allowed", f"This endpoint takes {self.allowed_methods[0]}.")
        )

    async def _respond(self, name: str, work: Work) -> HttpResponse:
        request, trail = self.request._request, None
        headers = {key.lower(): value for key, value in request.headers.items()}
        try:
            caller = await authenticate(
                headers, request.META.get("REMOTE_ADDR", ""), logs.request_id.get()
            )
            trail = Trail(caller, name)
            await limits.admit(caller.snapshot)
            return await work(caller, trail)
        except Exception as error:
            refusal = as_refusal(error)
            if trail:
                await trail.refused(refusal)
            return self._refused(refusal)

    def _refused(self, refusal: Refusal) -> HttpResponse:
        content = dumps(Chat().error(refusal))
        return HttpResponse(content, "application/json", refusal.status, headers=refusal.headers)


class Anonymize(TextView):
    @_described("Replace personal data", bodies.AnonymizeRequest, bodies.AnonymizeAnswer)
    def post(self, request: Request) -> HttpResponse:
        return self.operate(operations.anonymize, bodies.AnonymizeRequest)


class Deanonymize(TextView):
    @_described("Put the values back", bodies.DeanonymizeRequest, bodies.DeanonymizeAnswer)
    def post(self, request: Request) -> HttpResponse:
        return self.operate(operations.deanonymize, bodies.DeanonymizeRequest)


class Analyze(TextView):
    @_described("Detect, in Presidio's wire format", presidio.AnalyzeRequest, AnalyzeAnswer)
    def post(self, request: Request) -> HttpResponse:
        return self.operate(presidio.analyze, presidio.AnalyzeRequest)


class Thread(TextView):
    @_described("Erase a conversation's memory", None, None)
    def delete(self, request: Request, thread_id: str) -> HttpResponse:
        async def work(caller: Caller, trail: Trail) -> HttpResponse:
            await pool.run(lambda _: erase_thread(caller.snapshot, thread_id, caller.actor), 0)
            return HttpResponse(status=204)

        return self.respond("threads", work)


urlpatterns = [
    path("v1/anonymize", Anonymize.as_view()),
    path("v1/deanonymize", Deanonymize.as_view()),
    path("v1/threads/<path:thread_id>", Thread.as_view()),
    path("analyze", Analyze.as_view()),
]
