"""Start-up time, cost up to the request limit, and a short question beside long prompts."""

import asyncio
from collections.abc import Callable
from statistics import median, quantiles

import orjson
import uvloop

from benchmarks.interfaces import tool_heavy
from benchmarks.rig import installation
from benchmarks.rig.client import CHAT, Client, Endpoint, chat_request
from benchmarks.rig.load import in_turn
from benchmarks.rig.processes import Service, scratch_folder
from benchmarks.rig.prompts import Prompts
from benchmarks.rig.report import figure, hardware, heading, row

# Each shape's largest comes close to the default limit of 8 MB.
SHAPES: list[tuple[str, Callable[[str], object], tuple[int, ...]]] = [
    ("One message", chat_request, (10_000, 100_000, 1_000_000, 7_500_000)),
    ("Tool calls", tool_heavy, (10_000, 100_000, 1_000_000, 4_000_000)),
]


def start_up() -> None:
    heading("Start-up", "Ready after")
    with scratch_folder() as folder:
        for name in ("First start, with migrations and the demo", "A later start"):
            server = installation.Installation(folder).server("--demo")
            server.start()
            try:
                row(name, figure(server.wait(), " s"))
            finally:
                server.stop()


async def growth(server: Service, endpoint: Endpoint) -> None:
    heading("Request", "Characters", "Body", "Status", "Time", "Per character", "Peak memory")
    client, prompts = Client(endpoint), Prompts()
    await client.chat(prompts.take(5000))
    for name, shape, sizes in SHAPES:
        for size in sizes:
            request = shape(prompts.take(size))
            server.forget_peak()
            reply = await client.post(CHAT, request)
            row(
                name,
                f"{size:,}",
                figure(len(orjson.dumps(request)) / 1000, " kB"),
                reply.status,
                figure(1000 * reply.seconds, " ms"),
                figure(1e6 * reply.seconds / size, " µs"),
                figure(server.megabytes("VmHWM"), " MB"),
            )


async def fairness(ours: Endpoint, theirs: Endpoint) -> None:
    heading("A 400-character question", "Median", "95th percentile")
    prompts = Prompts(start=1_000_000)

    async def send_long_prompts() -> None:
        client = Client(theirs)
        while True:
            await client.chat(prompts.take(400_000))

    for senders in (0, 1, 8):
        load = [asyncio.create_task(send_long_prompts()) for _ in range(senders)]
        await asyncio.sleep(0.2)
        replies = await in_turn(ours, lambda client: client.chat(prompts.take(400)), 100)
        for task in load:
            if task.done():
                task.result()
            task.cancel()
        times = [1000 * reply.seconds for reply in replies]
        name = f"Beside {senders} of another tenant's 400,000-character prompts"
        figures = median(times), quantiles(times, n=20)[-1]
        row(name if senders else "Alone", *(figure(time, " ms") for time in figures))


def main() -> None:
    start_up()
    with installation.serving() as (ours, server, endpoint):
        uvloop.run(fairness(endpoint, Endpoint(server.port, ours.key("other/first"))))
        uvloop.run(growth(server, endpoint))
    print(f"\n{hardware()}")


if __name__ == "__main__":
    main()
