"""Memory and the relay's latency while `allonym serve` imports and runs a large corpus."""

import argparse
import asyncio
import itertools
from collections.abc import Awaitable
from pathlib import Path
from statistics import median, quantiles
from time import perf_counter
from typing import Any

import aiohttp
import uvloop

from benchmarks.rig import installation
from benchmarks.rig.client import Client, Endpoint
from benchmarks.rig.processes import Service, wait_until
from benchmarks.rig.prompts import Prompts, corpora
from benchmarks.rig.report import figure, hardware, heading, row

PAUSE_SECONDS = 0.1  # light load: one client, with a pause after each answer
IDLE_SECONDS = 10
RUN_PARTS = 3


def write_corpus(path: Path, megabytes: float) -> None:
    """The labelled training files, over and over. No cache makes a repeat cheaper."""
    sources = [source.read_bytes().splitlines(True) for source in sorted(corpora().glob("train/*"))]
    mixed = [line for lines in itertools.zip_longest(*sources) for line in lines if line]
    with path.open("wb") as file:
        for line in itertools.cycle(mixed):
            if file.tell() >= megabytes * 1e6:
                return
            file.write(line)


class Bench:
    def __init__(self, server: Service, endpoint: Endpoint, session: aiohttp.ClientSession) -> None:
        self._server = server
        self._pids = server.process.pid, server.children()[0]
        self._client, self._session, self._prompts = Client(endpoint), session, Prompts()

    async def api(self, method: str, path: str, **options: Any) -> Any:
        async with self._session.request(method, f"/api/tenants/other/{path}", **options) as answer:
            if not answer.ok:
                raise RuntimeError(f"{method} {path}: {answer.status} {await answer.text()}")
            return await answer.json() if answer.status != 204 else None

    async def ask(self) -> float:
        seconds = (await self._client.chat(self._prompts.take(400))).seconds
        await asyncio.sleep(PAUSE_SECONDS)
        return 1000 * seconds

    async def phase(self, name: str, work: Awaitable[Any]) -> Any:
        """Calls the relay for another tenant for as long as the work lasts, and prints a row."""
        for pid in self._pids:
            Path(f"/proc/{pid}/clear_refs").write_text("5")
        started, task = perf_counter(), asyncio.ensure_future(work)
        times = [await self.ask(), await self.ask()]
        while not task.done():
            times.append(await self.ask())
        if self._pids[1] not in self._server.children():
            lines = self._server.log.read_text().splitlines()
            raise RuntimeError(f"The worker ended: {[x for x in lines if 'error' in x][-5:]}")
        latency = median(times), quantiles(times, n=20, method="inclusive")[-1]
        row(
            name,
            figure(perf_counter() - started, " s"),
            len(times),
            *(figure(value, " ms") for value in latency),
            *(figure(_peak_megabytes(pid), " MB") for pid in self._pids),
        )
        return task.result()

    async def import_file(self, corpus: int, path: Path) -> None:
        uploads, form = f"corpora/{corpus}/uploads/", aiohttp.FormData()
        with path.open("rb") as file:
            form.add_field("files", file, filename=path.name)
            upload = await self.api("POST", uploads, data=form)
        while upload["status"] == "reading":
            await asyncio.sleep(1)
            upload = await self.api("GET", f"{uploads}{upload['id']}/")
        await self.api("POST", f"{uploads}{upload['id']}/import/", json={})


def _peak_megabytes(pid: int) -> float:
    status = Path(f"/proc/{pid}/status").read_text()
    return int(status.partition("VmHWM:")[2].split()[0]) * 1024 / 1e6


async def measure(
    server: Service, endpoint: Endpoint, token: str, path: Path, seconds: int
) -> None:
    address, headers = f"http://127.0.0.1:{endpoint.port}", {"Authorization": f"Bearer {token}"}
    async with aiohttp.ClientSession(address, headers=headers) as session:
        bench = Bench(server, endpoint, session)
        corpus = (await bench.api("POST", "corpora/", json={"name": "Large"}))["id"]
        for _ in range(40):  # while the worker starts
            await bench.ask()
        heading("Meanwhile", "Lasted", "Calls", "Median", "95th", "Server's peak", "Worker's peak")
        await bench.phase("Nothing", asyncio.sleep(IDLE_SECONDS))
        await bench.phase("Upload and import", bench.import_file(corpus, path))
        run = await bench.api("POST", "evaluations/", json={"corpus": corpus, "project": "first"})
        for part in range(1, RUN_PARTS + 1):
            await bench.phase(f"Run, part {part}", asyncio.sleep(seconds / RUN_PARTS))
        run = await bench.api("GET", f"evaluations/{run['id']}/")
        await bench.phase("Erasing the corpus", bench.api("DELETE", f"corpora/{corpus}/"))
        await asyncio.sleep(4)  # until the worker has noticed
        await bench.phase("Nothing", asyncio.sleep(IDLE_SECONDS))
    print(
        f"\n{path.stat().st_size / 1e6:.0f} MB, {run['documents']:,} documents. After {seconds} s"
        f" the run was {run['status']}, at {run['percent_done']}%."
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--megabytes", type=float, default=50)
    parser.add_argument("--seconds", type=int, default=90, help="how long the run goes on")
    options = parser.parse_args()
    with installation.serving() as (installed, server, endpoint):
        write_corpus(path := installed.folder / "large.jsonl", options.megabytes)
        installed.run("admin", "create", "bench")
        token = installed.run("token", "create", "bench")
        wait_until(server.children, "the worker")
        uvloop.run(measure(server, endpoint, token, path, options.seconds))
    print(f"\n{hardware()}")


if __name__ == "__main__":
    main()
