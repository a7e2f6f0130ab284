import asyncio
from collections.abc import Awaitable, Callable
from statistics import median
from time import perf_counter

from benchmarks.rig.client import Client, Endpoint, Reply

Call = Callable[[Client], Awaitable[Reply]]


async def in_turn(endpoint: Endpoint, call: Call, count: int) -> list[Reply]:
    client = Client(endpoint)
    try:
        return [(await call(client)).require_success() for _ in range(count)]
    finally:
        client.close()


async def median_ms(endpoint: Endpoint, call: Call, count: int) -> float:
    return 1000 * median(reply.seconds for reply in await in_turn(endpoint, call, count))


async def per_second(endpoint: Endpoint, call: Call, seconds: float, clients: int = 16) -> float:
    """Each client sends its next request as soon as it has an answer."""
    started = perf_counter()

    async def keep_calling() -> int:
        client, count = Client(endpoint), 0
        while perf_counter() - started < seconds:
            await call(client)
            count += 1
        client.close()
        return count

    counts = await asyncio.gather(*(keep_calling() for _ in range(clients)))
    return sum(counts) / (perf_counter() - started)
