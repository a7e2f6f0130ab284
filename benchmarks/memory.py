"""What a message costs as its thread grows, through a real server."""

from collections.abc import Awaitable, Callable
from statistics import median

import uvloop
from faker import Faker

from benchmarks.rig.client import CHAT, Client, Endpoint, Reply, chat_request
from benchmarks.rig.installation import Installation
from benchmarks.rig.processes import Provider, scratch_folder
from benchmarks.rig.report import figure, hardware, heading, row

LENGTHS = (10, 100, 1000)
SAMPLES = 30
MESSAGE = (
    "Thanks for the update. I spoke to {name} about the lease this morning, and we agreed to move "
    "the meeting by {number} minutes. Could you draft a short reply that confirms the new time?"
)

Send = Callable[[Client, str, str], Awaitable[Reply]]


def anonymize(client: Client, text: str, thread: str) -> Awaitable[Reply]:
    return client.post("/v1/anonymize", {"text": text, "thread_id": thread})


def chat(client: Client, text: str, thread: str) -> Awaitable[Reply]:
    return client.post(CHAT, chat_request(text), f"x-allonym-thread: {thread}\r\n")


def deanonymize(client: Client, text: str, thread: str) -> Awaitable[Reply]:
    return client.post("/v1/deanonymize", {"text": "Dear [PERSON_1]", "thread_id": thread})


class Writer:
    """Every message is new to the detector."""

    def __init__(self, client: Client) -> None:
        Faker.seed(0)
        faker = Faker(["en_US", "en_GB", "de_DE", "fr_FR", "it_IT"])
        surnames = dict.fromkeys(faker.last_name() for _ in range(20_000))
        self._names = (f"{faker.first_name()} {surname}" for surname in surnames)
        self.client, self._count = client, 0

    async def write(self, send: Send, thread: str, name: str = "") -> float:
        self._count += 1
        text = MESSAGE.format(name=name or next(self._names), number=self._count)
        return 1000 * (await send(self.client, text, thread)).require_success().seconds


async def grow(endpoint: Endpoint) -> None:
    """Every message brings a name. The lengths take turns, so that noise weighs on all alike."""
    writer = Writer(Client(endpoint))
    threads = {}
    for length in LENGTHS:
        # Several short ones, so that measuring does not make them long.
        threads[length] = [f"{length}-{n}" for n in range(max(1, 200 // length))]
        for thread in threads[length]:
            for _ in range(length - 1):
                await writer.write(anonymize, thread)
    heading("Median of a call", *(f"Message {length:,}" for length in LENGTHS))
    for title, send, name in (
        ("`/v1/anonymize`, a new name", anonymize, ""),
        ("`/v1/anonymize`, a known name", anonymize, "Wren Halloway"),
        ("Chat through the relay, a new name", chat, ""),
        ("`/v1/deanonymize`", deanonymize, "Wren Halloway"),
    ):
        for thread in (thread for group in threads.values() for thread in group) if name else ():
            await writer.write(anonymize, thread, name)
        times: dict[int, list[float]] = {length: [] for length in LENGTHS}
        for sample in range(SAMPLES):
            for length, group in threads.items():
                times[length].append(await writer.write(send, group[sample % len(group)], name))
        row(title, *(figure(median(times[length]), " ms") for length in LENGTHS))


async def read_cold(endpoint: Endpoint) -> None:
    """A process reads a thread in full when it has not seen it lately."""
    writer = Writer(Client(endpoint))
    await writer.write(anonymize, "warm-up")
    await writer.write(deanonymize, "10-1")
    times = [await writer.write(deanonymize, f"{length}-0") for length in LENGTHS]
    row("`/v1/deanonymize`, once, after a restart", *(figure(time, " ms") for time in times))


def main() -> None:
    with scratch_folder() as folder, Provider(folder) as provider:
        installation = Installation(folder)
        installation.configure(provider, policy={"memory_ttl_seconds": 3600})
        key = installation.key()
        for measure in grow, read_cold:
            with installation.server() as server:
                uvloop.run(measure(Endpoint(server.port, key)))
    print(f"\n{hardware()}")


if __name__ == "__main__":
    main()
