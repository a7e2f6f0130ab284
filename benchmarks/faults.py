"""Two web processes on PostgreSQL and Redis, under load, while each part fails in turn.

Exits with 1 if anything leaks or hangs, a sent call lacks its row, or service does not return.
"""

import asyncio
import contextlib
import resource
import secrets
import sys
import time
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from statistics import median

import uvloop

from benchmarks.rig import traffic
from benchmarks.rig.client import Client, Endpoint
from benchmarks.rig.installation import Installation
from benchmarks.rig.processes import Postgres, Provider, Redis, Service, scratch_folder
from benchmarks.rig.prompts import Prompts
from benchmarks.rig.report import figure, hardware, heading, row
from benchmarks.rig.traffic import ANSWERED, HUNG, NO_CONNECTION, WRONG, Call, Traffic

OUTAGE_SECONDS = 7  # longer than any time-out on the way to the database or Redis
STREAMS = 1000
BURST = 400

Fault = Callable[[], contextlib.AbstractContextManager[None]]


@contextlib.contextmanager
def away(part: Service, end: Callable[[], object]) -> Iterator[None]:
    end()
    yield
    part.start()
    part.wait()


def faults(parts: dict[str, Service]) -> Iterator[tuple[str, Fault]]:
    for name, part in parts.items():
        yield f"{name} stopped", lambda part=part: away(part, part.stop)
        yield f"{name} killed", lambda part=part: away(part, part.kill)
        if isinstance(part, Postgres | Redis):
            yield f"{name} frozen", part.frozen


def fail_each_part(parts: dict[str, Service], endpoints: list[Endpoint]) -> Iterator[str]:
    heading("Fault", "Calls", "Answered", "Others", "Slowest call", "Answers again after")
    with Traffic(endpoints) as load:
        for name, fault in faults(parts):
            load.wait_for_answers()
            began = time.perf_counter()
            with fault():
                time.sleep(OUTAGE_SECONDS)
            recovery = load.wait_for_answers()
            time.sleep(1)
            calls = load.since(began)
            slowest = figure(max(call.seconds for call in calls), " s")
            row(name, len(calls), *tally(calls), slowest, figure(recovery, " s"))
    yield from unacceptable(load.calls, {NO_CONNECTION})


def tally(calls: Iterable[Call]) -> tuple[int, str]:
    outcomes = Counter(call.outcome for call in calls)
    answered = outcomes.pop(ANSWERED, 0)
    return answered, ", ".join(f"{count} {name}" for name, count in outcomes.most_common())


def unacceptable(calls: Iterable[Call], excused: Iterable[str] = ()) -> Iterator[str]:
    bad = {HUNG, WRONG, NO_CONNECTION, "internal_error"}.difference(excused)
    outcomes = Counter(call.outcome for call in calls)
    yield from (f"{n} {name}" for name, n in outcomes.items() if name in bad or "status" in name)


async def overload(endpoint: Endpoint) -> list[str]:
    prompts, clients = Prompts(), [Client(endpoint) for _ in range(BURST)]
    calls = await asyncio.gather(
        *(traffic.call(c, "instant", stream=False, filler=prompts.take(80_000)) for c in clients)
    )
    refused = [client.reply for client in clients if client.reply.status == 503]
    advised = sum(b"retry-after" in reply.headers for reply in refused)
    heading("Overload", "Answered", "Others", "With Retry-After", "Median refusal")
    wait = figure(1000 * median([reply.seconds for reply in refused] or [0]), " ms")
    row(f"{BURST} prompts of 80,000 characters at once", *tally(calls), advised, wait)
    problems = [] if 0 < advised == len(refused) else ["no 503 with Retry-After under overload"]
    return [*problems, *unacceptable(calls)]


async def many_streams(server: Service, endpoint: Endpoint) -> list[str]:
    async def stream(client: Client, delay: float) -> Call:
        await asyncio.sleep(delay)
        return await traffic.call(client, "pause-200", stream=True)

    server.forget_peak()
    clients = [Client(endpoint) for _ in range(STREAMS)]
    calls = await asyncio.gather(*(stream(c, n / 100) for n, c in enumerate(clients)))
    replies = [client.reply for client in clients if client.reply.first_text_seconds]
    last_begun = max(reply.started + reply.first_text_seconds for reply in replies)
    at_once = sum(reply.started + reply.seconds > last_begun for reply in replies)
    heading("Streams of 27 s", "Open at once", "Answered", "Others", "Longest", "Peak memory")
    longest = figure(max(call.seconds for call in calls), " s")
    row(STREAMS, at_once, *tally(calls), longest, figure(server.megabytes("VmHWM"), " MB"))
    return [] if at_once == tally(calls)[0] == STREAMS else ["not all streams stayed open"]


def settle_up(installation: Installation, provider: Provider) -> Iterator[str]:
    counts = traffic.reckon(installation, provider)
    intact = installation.attempt("audit", "verify").returncode == 0
    heading("In all", "Count")
    row("Calls that the provider saw", f"{counts.sent:,}")
    must_be_none = {
        "Of those, with personal data in clear": counts.leaked,
        "Of those, without an audit_log row": counts.without_audit_row,
        "Personal data in a log or in the trail": counts.values_in_logs,
    }
    for name, count in must_be_none.items():
        row(name, count)
    row("Calls without a routing row, cut off by a kill", counts.without_routing_row)
    row("`allonym audit verify`", "intact" if intact else "broken")
    yield from (name for name, count in must_be_none.items() if count)
    if not intact:
        yield "the trail is not intact"


def main() -> None:
    resource.setrlimit(
        resource.RLIMIT_NOFILE, (8192, resource.getrlimit(resource.RLIMIT_NOFILE)[1])
    )
    with contextlib.ExitStack() as stack:
        run, folder = stack.enter_context, stack.enter_context(scratch_folder())
        postgres, redis = run(Postgres(folder)), run(Redis(folder))
        provider = run(Provider(folder, record=True))
        installation = Installation(
            folder,
            DATABASE_URL=postgres.url,
            REDIS_URL=redis.url,
            ALLONYM_SECRET_KEY=secrets.token_hex(32),
        )
        installation.configure(provider, requests_per_minute=1_000_000)
        key = installation.key()
        servers = [run(installation.server()) for _ in range(2)]
        endpoints = [Endpoint(server.port, key) for server in servers]
        parts = {
            "A web process": servers[0],
            "The worker": run(installation.celery("worker", "--concurrency=1")),
            "Beat": run(installation.celery("beat")),
            "PostgreSQL": postgres,
            "Redis": redis,
            "The provider": provider,
        }
        problems = list(fail_each_part(parts, endpoints))
        problems += uvloop.run(many_streams(servers[1], endpoints[1]))
        problems += uvloop.run(overload(endpoints[1]))
        problems += settle_up(installation, provider)
    print(f"\n{hardware()}")
    sys.exit("Failed: " + "; ".join(problems) if problems else 0)


if __name__ == "__main__":
    main()
