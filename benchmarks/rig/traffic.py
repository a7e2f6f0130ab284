"""Numbered calls that keep going while parts fail, and the check of what became of each."""

import asyncio
import itertools
import re
import threading
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from time import perf_counter
from typing import NamedTuple, Self

import orjson
import uvloop

from benchmarks.rig.client import CHAT, Client, Endpoint, Reply, chat_request
from benchmarks.rig.installation import Installation
from benchmarks.rig.processes import Provider, wait_until

NAME, MAILBOX = "Olanrewaju", "b.tansy"
HANG_SECONDS = 15
ANSWERED, NO_CONNECTION, HUNG, WRONG = "answered", "no connection", "hung", "wrong answer"
ERROR_CODE = re.compile(rb'"code": ?"(\w+)"')

_numbers = itertools.count(1)


class Call(NamedTuple):
    port: int
    started: float
    seconds: float
    outcome: str  # one of the four above, or the error's code


async def call(client: Client, model: str, *, stream: bool, filler: str = "") -> Call:
    """The number goes to the provider as the seed, and to the trail as the caller's request id."""
    number, started = next(_numbers), perf_counter()
    prompt = f"Please write to Beatrix {NAME} at {MAILBOX}{number}@example.org today."
    request = chat_request(prompt + filler, model, stream=stream, seed=number)
    try:
        outcome = _outcome(await client.post(CHAT, request, f"x-request-id: {number}\r\n"), prompt)
    except TimeoutError:
        outcome = HUNG
    except OSError:
        outcome = NO_CONNECTION
    return Call(client.endpoint.port, started, perf_counter() - started, outcome)


def _outcome(reply: Reply, prompt: str) -> str:
    if code := ERROR_CODE.search(reply.body):
        return code[1].decode()
    if reply.status != 200:
        return f"status {reply.status}"
    whole = not reply.body.startswith(b"data:") or reply.body.rstrip().endswith(b"[DONE]")
    return ANSWERED if whole and reply.chat_text().startswith(prompt) else WRONG


class Traffic:
    """While entered, each endpoint has two clients for whole answers and two for streams."""

    def __init__(self, endpoints: Sequence[Endpoint]) -> None:
        self.calls: list[Call] = []
        self._endpoints = endpoints
        self._going = True
        self._thread = threading.Thread(target=lambda: uvloop.run(self._run()))

    def __enter__(self) -> Self:
        self._thread.start()
        return self

    def __exit__(self, *error: object) -> None:
        self._going = False
        self._thread.join()

    def since(self, moment: float) -> list[Call]:
        """The calls that ended after this moment."""
        return [call for call in self.calls if call.started + call.seconds > moment]

    def wait_for_answers(self) -> float:
        """The seconds until every endpoint has answered a call that began after now."""
        now, ports = perf_counter(), {endpoint.port for endpoint in self._endpoints}

        def answering() -> bool:
            fresh = (call for call in self.calls[-200:] if call.started > now)
            return {call.port for call in fresh if call.outcome == ANSWERED} == ports

        return wait_until(answering, "answers from every server", 60)

    async def _run(self) -> None:
        kinds = [("instant", False), ("pause-5", True)] * 2
        await asyncio.gather(*(self._call_on(e, *kind) for e in self._endpoints for kind in kinds))

    async def _call_on(self, endpoint: Endpoint, model: str, stream: bool) -> None:
        client = Client(endpoint, patience_seconds=HANG_SECONDS)
        while self._going:
            self.calls.append(await call(client, model, stream=stream))
            await asyncio.sleep(0.01 if self.calls[-1].outcome == ANSWERED else 0.1)
        client.close()


@dataclass(frozen=True)
class Reckoning:
    sent: int  # calls that the provider saw
    without_audit_row: int
    without_routing_row: int
    leaked: int  # calls that reached the provider with the name or the address
    values_in_logs: int  # in any process's log, or in the trail


def reckon(installation: Installation, provider: Provider) -> Reckoning:
    bodies = provider.record.read_text().splitlines()
    sent = Counter(str(orjson.loads(body)["seed"]) for body in bodies)
    trail = installation.run("audit", "export", "--format", "jsonl")
    rows = [r for r in map(orjson.loads, trail.splitlines()) if r["action"] == "inference.attempt"]
    logs = trail + "".join(log.read_text() for log in installation.folder.glob("*.log"))
    return Reckoning(
        sent.total(),
        (sent - Counter(row["caller_request_id"] for row in rows)).total(),
        (sent - Counter(row["caller_request_id"] for row in rows if row["routing"])).total(),
        sum(NAME in body or MAILBOX in body for body in bodies),
        logs.count(NAME) + logs.count(MAILBOX),
    )
