"""A serving process's memory over many requests, each with words that it has never seen."""

import argparse
import asyncio
import random
import string
from time import perf_counter

import uvloop

from benchmarks.rig import installation
from benchmarks.rig.client import Client, Endpoint
from benchmarks.rig.processes import Service
from benchmarks.rig.prompts import Prompts
from benchmarks.rig.report import figure, hardware, heading, row

STEPS = 10
CLIENTS = 16


async def measure(server: Service, endpoint: Endpoint, requests: int) -> None:
    prompts, chance = Prompts(), random.Random(0)

    async def send(count: int) -> None:
        client = Client(endpoint)
        for number in range(count):
            word = "".join(chance.choices(string.ascii_lowercase, k=9))
            prompt = f"{prompts.take(150)} Ask {word.title()} at {word}@example.org."
            await client.chat(prompt, stream=number % 4 == 0)
        client.close()

    heading("Requests", "Resident memory", "Requests a second")
    row(0, figure(server.megabytes(), " MB"), "")
    each = requests // STEPS // CLIENTS
    for step in range(1, STEPS + 1):
        started = perf_counter()
        await asyncio.gather(*(send(each) for _ in range(CLIENTS)))
        rate = each * CLIENTS / (perf_counter() - started)
        row(f"{step * each * CLIENTS:,}", figure(server.megabytes(), " MB"), figure(rate))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--requests", type=int, default=100_000)
    requests = parser.parse_args().requests
    with installation.serving() as (_, server, endpoint):
        uvloop.run(measure(server, endpoint, requests))
    print(f"\n{hardware()}")


if __name__ == "__main__":
    main()
