"""One call to one provider, from the first byte out to the routing row."""

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import suppress
from typing import Any

import aiohttp
import orjson
from django.conf import settings

from allonym.relay import limits, upstream
from allonym.relay.body import parse_exactly
from allonym.relay.caller import Caller
from allonym.relay.errors import Refusal, as_refusal
from allonym.relay.outgoing import Outgoing
from allonym.relay.reply import Reply
from allonym.relay.request import Request
from allonym.relay.sse import Event, EventReader
from allonym.relay.trail import Trail
from anonymization.engine.actions import Action
from anonymization.engine.document import dumps
from anonymization.memory.threads import remember_response
from audit.models import Outcome
from tenants.routing import Target

_BROKEN = aiohttp.ClientError, OSError, ValueError  # time-outs and invalid JSON among them
_LONGEST_QUOTE = 1000


class Unavailable(Exception):
    """The provider failed before its first byte, so the next target may be tried."""

    def __init__(self, answer: Callable[[], Awaitable[None]]) -> None:
        self.answer = answer  # tells the caller, if no target is left


class Attempt:
    def __init__(
        self,
        caller: Caller,
        request: Request,
        target: Target,
        outgoing: Outgoing,
        trail: Trail,
        reply: Reply,
    ) -> None:
        self._caller, self._request, self._target = caller, request, target
        self._outgoing, self._trail, self._reply = outgoing, trail, reply
        self._dialect, self._answer = request.dialect, outgoing.answer
        self._details: dict[str, object] = dict(outgoing.removed)
        self._streaming = self._closed = self._remembered = False
        self._headers = {
            "x-allonym-tier": str(target.provider.tier),
            "x-allonym-provider": target.provider.name,
            "x-allonym-anonymized": str(trail.masked).lower(),
        }
        if warnings := outgoing.findings.types(request.snapshot.policy, Action.WARN):
            self._headers["x-allonym-warnings"] = ",".join(warnings)

    async def run(self) -> None:
        provider, body = self._target.provider, self._outgoing.body
        if provider.key_missing:  # the terms behind its tier hold only for the account
            self._details["error"] = "key_missing"
            await self._conclude(Outcome.PROVIDER_UNAVAILABLE)
            failure = "was not called: the variable that holds its key is not set on the server."
            raise Unavailable(lambda: self._fail(failure, {"x-should-retry": "false"}))
        try:
            async with upstream.post(
                provider, self._dialect, body, self._caller.headers
            ) as response:
                self._details["provider_status"] = response.status
                if response.status != 200:
                    await self._provider_error(response)
                elif self._is_stream(response):
                    await self._stream(response)
                else:
                    await self._whole(response)
        except Unavailable:
            raise
        except Exception as error:
            await self._broken(error)
        finally:
            if not self._closed:
                self._write_row(Outcome.CLIENT_DISCONNECTED)
                unreported = self._answer.streamed_characters() // limits.BYTES_PER_TOKEN
                await limits.charge(self._request.snapshot, unreported)

    def _is_stream(self, response: upstream.Response) -> bool:
        kind = response.content_type
        return "event-stream" in kind or (self._request.streamed and "json" not in kind)

    async def _whole(self, response: upstream.Response) -> None:
        raw = await response.read()
        body = orjson.loads(raw)
        if not isinstance(body, dict):
            raise ValueError("The answer is not an object.")
        self._answer.count(body.get("usage"))
        if self._dialect.converses:
            body = self._dialect.restore(parse_exactly(raw), self._answer, self._request.body)
            raw = dumps(body) if self._trail.masked else raw
        await self._remember()
        await self._conclude(Outcome.COMPLETED)
        unknown = self._trail.restored["placeholders_unknown"]
        counted = {"x-allonym-unknown-placeholders": str(unknown)} if unknown else {}
        await self._reply.whole(200, self._headers | counted, raw)

    async def _stream(self, response: upstream.Response) -> None:
        reader, stream = EventReader(), self._dialect.stream(self._answer, self._request.body)
        events: list[Event] = []
        broke = False
        try:
            async for chunk in response.chunks:
                for event in reader.feed(chunk):
                    events += stream.feed(event)
                await self._remember()
                if stream.ended:
                    break
                if events:
                    await self._send(events)
                    events = []
            else:
                events += (out for event in reader.feed(b"\n\n") for out in stream.feed(event))
        except _BROKEN:
            broke = True
        if not (self._streaming or events):
            raise ValueError("The stream ended before its first event.")
        if not stream.ended:
            events += stream.cut_short(broke)
        await self._conclude(Outcome.INTERRUPTED if stream.failed else Outcome.COMPLETED)
        await self._send(events, last=True)
        with suppress(*_BROKEN):  # reading to the end lets the connection be used again
            async with asyncio.timeout(1):
                await response.read()

    async def _send(self, events: list[Event], *, last: bool = False) -> None:
        if not self._streaming:
            self._streaming = True
            await self._reply.start(self._headers)
        await self._reply.events(events, last=last)

    async def _provider_error(self, response: upstream.Response) -> None:
        status, raw = response.status, await response.read()
        headers = self._headers | response.headers
        try:
            body = orjson.loads(raw)
        except orjson.JSONDecodeError:
            body = None
        body = self._answer.restore(body)
        if 400 <= status < 500 and status not in (401, 407, 408):
            if not isinstance(body, dict):
                said = Refusal("provider_error", f"The provider answered {status}.", status=status)
                body = self._dialect.error(said)
            if status == 429:
                await self._conclude(Outcome.PROVIDER_UNAVAILABLE)
                raise Unavailable(lambda: self._reply.whole(status, headers, dumps(body)))
            await self._conclude(Outcome.PROVIDER_ERROR)
            await self._reply.whole(status, headers, dumps(body))
        elif status >= 500 or status == 408:
            await self._conclude(Outcome.PROVIDER_UNAVAILABLE)
            failure = f"answered {status}. {_message_in(body)}".strip()
            raise Unavailable(lambda: self._fail(failure, response.headers))
        else:
            # The operator's to mend, and the provider's words may quote its credential.
            await self._conclude(Outcome.PROVIDER_ERROR)
            failure = f"answered {status}: check its address and credential."
            await self._fail(failure, {"x-should-retry": "false"})

    async def _broken(self, error: Exception) -> None:
        if self._closed:
            return  # the answer is out, or the caller is gone
        self._details["error"] = type(error).__name__
        if self._streaming:
            await self._conclude(Outcome.INTERRUPTED)
            await self._send([self._dialect.error_event(as_refusal(error))], last=True)
        elif isinstance(error, _BROKEN):
            await self._conclude(Outcome.PROVIDER_UNAVAILABLE)
            failure = f"gave no usable answer ({type(error).__name__})."
            raise Unavailable(lambda: self._fail(failure, {})) from None
        else:
            await self._conclude(Outcome.PROVIDER_ERROR)
            refusal = as_refusal(error)
            await self._reply.whole(
                refusal.status, self._headers, dumps(self._dialect.error(refusal))
            )

    async def _fail(self, failure: str, headers: dict[str, str]) -> None:
        refusal = Refusal("provider_unavailable", f"The provider {failure}")
        body = dumps(self._dialect.error(refusal))
        await self._reply.whole(refusal.status, self._headers | headers, body)

    async def _remember(self) -> None:
        """Ties a response to its thread before the caller learns its id."""
        if self._answer.id and self._request.thread and not self._remembered:
            self._remembered = True
            snapshot, thread = self._request.snapshot, self._request.thread
            await asyncio.to_thread(remember_response, snapshot, self._answer.id, thread)

    async def _conclude(self, outcome: Outcome) -> None:
        """All that has to be done before the caller can send its next turn."""
        written = list(self._answer.written()) if self._trail.masked else []
        self._trail.count_restored([restored for _, restored in written])
        self._write_row(outcome)
        snapshot, history = self._request.snapshot, self._outgoing.history
        if (
            history
            and snapshot.engine.cache
            and outcome in (Outcome.COMPLETED, Outcome.INTERRUPTED)
        ):
            proofs = self._outgoing.proof | history.proof_of_answer(written)
            if settings.REDIS_URL:
                await asyncio.to_thread(snapshot.engine.cache.set_many, proofs)
            else:
                snapshot.engine.cache.set_many(proofs)
        if self._answer.tokens_in is not None:
            used = self._answer.tokens_in + (self._answer.tokens_out or 0)
            await limits.charge(snapshot, used - len(self._request.raw) // limits.BYTES_PER_TOKEN)

    def _write_row(self, outcome: Outcome) -> None:
        if not self._closed:
            self._closed = True
            tokens = {"tokens_in": self._answer.tokens_in, "tokens_out": self._answer.tokens_out}
            self._trail.after_attempt(outcome, details=self._details, **tokens)


def _message_in(body: Any) -> str:
    error = body.get("error", body) if isinstance(body, dict) else None
    message = error.get("message") if isinstance(error, dict) else error
    return message[:_LONGEST_QUOTE] if isinstance(message, str) else ""
