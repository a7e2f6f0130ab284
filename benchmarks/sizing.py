"""What one call costs in processor time and disk, with chunks arriving one by one as they do."""

import asyncio
import sqlite3
from contextlib import closing

import uvloop

from benchmarks.rig import installation
from benchmarks.rig.client import Endpoint
from benchmarks.rig.load import in_turn
from benchmarks.rig.prompts import Prompts
from benchmarks.rig.report import figure, hardware, heading, row

CLIENTS, CALLS_EACH = 32, 6
CALLS = [(400, False), (400, True), (2000, True)]  # new characters, and whether streamed


def database_bytes(ours: installation.Installation) -> int:
    query = "SELECT page_count * page_size FROM pragma_page_count, pragma_page_size"
    with closing(sqlite3.connect(ours.folder / "data/allonym.sqlite3")) as database:
        return int(database.execute(query).fetchone()[0])


async def send(endpoint: Endpoint, prompts: Prompts, length: int, stream: bool) -> None:
    async def client(delay: float) -> None:
        await asyncio.sleep(delay)
        await in_turn(
            endpoint, lambda c: c.chat(prompts.take(length), "pause-20", stream=stream), CALLS_EACH
        )

    await asyncio.gather(*(client(2.7 * stream * n / CLIENTS) for n in range(CLIENTS)))


def main() -> None:
    prompts, count = Prompts(), CLIENTS * CALLS_EACH
    with installation.serving() as (ours, server, endpoint):
        uvloop.run(send(endpoint, prompts, 400, stream=False))
        heading("Call", "Processor time", "Audit rows on disk")
        for length, stream in CALLS:
            seconds, size = server.cpu_seconds(), database_bytes(ours)
            uvloop.run(send(endpoint, prompts, length, stream))
            answer = "135 chunks 20 ms apart" if stream else "a whole answer"
            row(
                f"{length:,} new characters, {answer}",
                figure(1000 * (server.cpu_seconds() - seconds) / count, " ms"),
                figure((database_bytes(ours) - size) / count / 1000, " kB"),
            )
    print(f"\n{hardware()}")


if __name__ == "__main__":
    main()
