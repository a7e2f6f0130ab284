"""Allonym beside the LiteLLM proxy with Presidio, one after the other, on the same prompts."""

import argparse
import os
import sys
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from pathlib import Path
from statistics import median

import uvloop

from benchmarks import peer
from benchmarks.rig import installation
from benchmarks.rig.client import CHAT, Client, Endpoint, Reply
from benchmarks.rig.load import in_turn, median_ms, per_second
from benchmarks.rig.processes import scratch_folder
from benchmarks.rig.prompts import Prompts, corpora
from benchmarks.rig.report import figure, hardware, heading, row

QUESTION = 400


@dataclass(frozen=True)
class Effort:
    questions: int
    long_prompts: int
    load_seconds: float


FULL, QUICK = Effort(200, 5, 8), Effort(100, 3, 2)


async def question(endpoint: Endpoint, prompts: Prompts, effort: Effort) -> float:
    return await median_ms(endpoint, lambda c: c.chat(prompts.take(QUESTION)), effort.questions)


async def long_prompt(endpoint: Endpoint, prompts: Prompts, effort: Effort) -> float:
    return await median_ms(endpoint, lambda c: c.chat(prompts.take(80_000)), effort.long_prompts)


async def tenth_turn(endpoint: Endpoint, prompts: Prompts, effort: Effort) -> float:
    async def converse(client: Client) -> Reply:
        messages = []
        for _ in range(10):
            messages.append({"role": "user", "content": prompts.take(2000)})
            reply = await client.post(CHAT, {"model": "instant", "messages": messages})
            messages.append({"role": "assistant", "content": reply.require_success().chat_text()})
        return reply

    return await median_ms(endpoint, converse, effort.long_prompts)


async def whole_answers(endpoint: Endpoint, prompts: Prompts, effort: Effort) -> float:
    return await per_second(endpoint, lambda c: c.chat(prompts.take(QUESTION)), effort.load_seconds)


async def streamed_answers(endpoint: Endpoint, prompts: Prompts, effort: Effort) -> float:
    return await per_second(
        endpoint, lambda c: c.chat(prompts.take(QUESTION), stream=True), effort.load_seconds
    )


async def first_text(endpoint: Endpoint, prompts: Prompts, effort: Effort) -> float:
    replies = await in_turn(
        endpoint,
        lambda c: c.chat(prompts.take(QUESTION), "pause-5", stream=True),
        2 * effort.long_prompts + 1,
    )
    return 1000 * median(reply.first_text_seconds for reply in replies)


Measure = Callable[[Endpoint, Prompts, Effort], Awaitable[float]]
WORK: list[tuple[str, str, Measure]] = [
    ("A 400-character question, median", " ms", question),
    ("An 80,000-character prompt", " ms", long_prompt),
    ("The tenth turn, 2,000 new characters each", " ms", tenth_turn),
    ("Whole answers, 16 clients", "/s", whole_answers),
    ("Streamed answers (135 chunks), 16 clients", "/s", streamed_answers),
    ("First streamed text, of an answer that takes 0.7 s", " ms", first_text),
]


async def relay_figures(endpoint: Endpoint, effort: Effort) -> list[float]:
    await warm_up(endpoint)
    return [
        await measure(endpoint, Prompts(start=500_000 * (place + 1)), effort)
        for place, (_, _, measure) in enumerate(WORK)
    ]


async def warm_up(endpoint: Endpoint) -> None:
    """Reaches every worker, and proves that names go out masked and come back restored."""
    prompts = Prompts()
    await per_second(endpoint, lambda c: c.chat(prompts.take(QUESTION)), 1)
    await per_second(endpoint, lambda c: c.chat(prompts.take(QUESTION), stream=True), 1)
    # The provider repeats 400 characters. Masking shortens these, so it reaches the last word.
    address = "w" * 40 + "@example.org"
    prompt = f"Write to {address} {'so ' * 114}end"
    for stream in (False, True):
        (reply,) = await in_turn(endpoint, lambda c, s=stream: c.chat(prompt, stream=s), 1)
        if address not in reply.chat_text() or "so end" not in reply.chat_text():
            raise RuntimeError(f"Not masked and restored: {reply.chat_text()}")


async def reading_speeds(endpoints: list[Endpoint], path: str, **fields: str) -> list[float]:
    """Characters a second for each timing file: the median of one pass per endpoint."""
    await in_turn(endpoints[0], lambda c: c.post(path, {"text": "Warm up.", **fields}), 4)
    speeds = []
    for file in timing_files():
        call = {"text": file.read_text(), **fields}
        times = [await median_ms(e, lambda c, call=call: c.post(path, call), 1) for e in endpoints]
        speeds.append(1000 * len(call["text"]) / median(times))
    return speeds


def timing_files() -> list[Path]:
    return sorted(corpora().glob("timing/*.txt"))


def our_figures(effort: Effort, workers: str) -> list[float]:
    with installation.serving("--workers", workers) as (ours, server, endpoint):
        # Results are cached per project, so each pass over a file needs a project of its own.
        others = installation.PROJECTS[1:] if effort is FULL else ()
        endpoints = [endpoint, *(Endpoint(server.port, ours.key(f"acme/{p}")) for p in others)]
        relayed = uvloop.run(relay_figures(endpoint, effort))
        return relayed + uvloop.run(reading_speeds(endpoints, "/v1/detect"))


def peer_figures(effort: Effort, installed: Path) -> list[float]:
    with scratch_folder() as folder, peer.serving(installed, folder) as (proxy, presidio):
        relayed = uvloop.run(relay_figures(proxy, effort))
        passes = [presidio] * (3 if effort is FULL else 1)
        return relayed + uvloop.run(reading_speeds(passes, "/analyze", language="en"))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--quick", action="store_true", help="a short run of Allonym alone")
    parser.add_argument("--workers", default="1", help="Allonym's serving processes")
    options = parser.parse_args()
    installed = Path(os.environ.get("PEER", "")).resolve()
    if not options.quick and not (installed / "litellm").is_dir():
        sys.exit("Set PEER to a folder filled by benchmarks/peer/install.sh, or pass --quick.")

    work = [(name, unit) for name, unit, _ in WORK]
    work += [(f"Detection alone, {file.name}", " characters/s") for file in timing_files()]
    ours = our_figures(QUICK if options.quick else FULL, options.workers)
    if options.quick:
        heading("Work", "Allonym")
        for (name, unit), our in zip(work, ours, strict=True):
            row(name, figure(our, unit))
    else:
        theirs = peer_figures(FULL, installed)
        heading("Work", "Allonym", "LiteLLM with Presidio", "Times as fast")
        for (name, unit), our, their in zip(work, ours, theirs, strict=True):
            ratio = their / our if unit == " ms" else our / their
            row(name, figure(our, unit), figure(their, unit), figure(ratio))
    print(f"\n{hardware()}")


if __name__ == "__main__":
    main()
