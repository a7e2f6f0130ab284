"""Real processes on free loopback ports, which can be stopped, killed and started again."""

import contextlib
import glob
import http.client
import os
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Self

import psycopg

ROOT = Path(__file__).resolve().parents[2]


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return int(listener.getsockname()[1])


def status_of(port: int, path: str) -> int | None:
    connection = http.client.HTTPConnection("127.0.0.1", port, timeout=30)
    try:
        connection.request("GET", path)
        return connection.getresponse().status
    except (OSError, http.client.HTTPException):
        return None
    finally:
        connection.close()


def wait_until(condition: Callable[[], object], what: str, seconds: float = 120) -> float:
    """Returns how long it took."""
    started = time.monotonic()
    while not condition():
        if time.monotonic() - started > seconds:
            raise TimeoutError(f"Waited {seconds} s for {what}")
        time.sleep(0.05)
    return time.monotonic() - started


@contextlib.contextmanager
def scratch_folder() -> Iterator[Path]:
    with tempfile.TemporaryDirectory(prefix="allonym-", ignore_cleanup_errors=True) as folder:
        yield Path(folder)


class Service:
    """As a context manager it is ready on entry, and gone with its children on exit."""

    stop_signal = signal.SIGTERM

    def __init__(
        self,
        command: Sequence[object],
        log: Path,
        *,
        env: Mapping[str, str] | None = None,
        port: int = 0,
        probe: str = "",
        cwd: Path = ROOT,
        user: str | None = None,
    ) -> None:
        self.command = [str(part) for part in command]
        self.log, self.env, self.port, self.probe = log, env, port, probe
        self.cwd, self.user = cwd, user

    def __enter__(self) -> Self:
        self.start()
        try:
            self.wait()
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *error: object) -> None:
        with contextlib.suppress(subprocess.TimeoutExpired):
            self.stop(seconds=10)
        self.kill()
        if any(error):
            lines = self.log.read_text().splitlines()
            print(*[line for line in lines if "error" in line.lower()][-5:], sep="\n")

    def start(self) -> None:
        with self.log.open("ab") as log:
            self.process = subprocess.Popen(
                self.command,
                env=self.env,
                cwd=self.cwd,
                user=self.user,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
            )

    def wait(self) -> float:
        def ready() -> bool:
            if self.process.poll() is not None:
                raise RuntimeError(f"{self.command} ended:\n{self.log.read_text()[-4000:]}")
            return self.answers()

        return wait_until(ready, f"{self.command} to be ready", seconds=300)

    def answers(self) -> bool:
        if self.probe:
            return status_of(self.port, self.probe) == 200
        with socket.socket() as caller:
            return not self.port or caller.connect_ex(("127.0.0.1", self.port)) == 0

    def stop(self, seconds: float = 60) -> int:
        self.process.send_signal(self.stop_signal)
        return self.process.wait(seconds)

    def kill(self) -> None:
        if self.process.poll() is None:
            self._signal_all(signal.SIGKILL)
        self.process.wait()

    @contextlib.contextmanager
    def frozen(self) -> Iterator[None]:
        """Connections stay open and nothing answers, as behind a stalled disk."""
        self._signal_all(signal.SIGSTOP)
        try:
            yield
        finally:
            self._signal_all(signal.SIGCONT)

    def children(self) -> list[int]:
        lists = Path(f"/proc/{self.process.pid}/task").glob("*/children")
        return [int(pid) for path in lists for pid in path.read_text().split()]

    def _signal_all(self, number: int) -> None:
        self.process.send_signal(signal.SIGSTOP)  # so that it starts no more children
        for pid in (*self.children(), self.process.pid):
            with contextlib.suppress(ProcessLookupError):
                os.kill(pid, number)

    def cpu_seconds(self) -> float:
        fields = Path(f"/proc/{self.process.pid}/stat").read_text().rpartition(")")[2].split()
        return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")

    def forget_peak(self) -> None:
        Path(f"/proc/{self.process.pid}/clear_refs").write_text("5")

    def megabytes(self, measure: str = "VmRSS") -> float:
        status = Path(f"/proc/{self.process.pid}/status").read_text()
        return int(status.partition(f"{measure}:")[2].split()[0]) * 1024 / 1e6


class Provider(Service):
    def __init__(self, folder: Path, *, record: bool = False) -> None:
        port = free_port()
        self.url = f"http://127.0.0.1:{port}/v1"
        self.record = folder / "provider.jsonl"
        command = [sys.executable, "-m", "benchmarks.rig.provider", port]
        super().__init__(
            [*command, self.record if record else ""], folder / "provider.log", port=port
        )


class Redis(Service):
    def __init__(self, folder: Path) -> None:
        port = free_port()
        self.url = f"redis://127.0.0.1:{port}/0"
        command = ["redis-server", "--bind", "127.0.0.1", "--port", port, "--save", ""]
        super().__init__(command, folder / "redis.log", port=port, cwd=folder)


class Postgres(Service):
    """A new cluster with one empty database. PostgreSQL refuses root, so root runs it as nobody."""

    stop_signal = signal.SIGINT  # its fast shutdown, which does not wait for clients

    def __init__(self, folder: Path) -> None:
        port = free_port()
        self.url = f"postgresql://allonym@127.0.0.1:{port}/postgres"
        self._cluster = Path(tempfile.mkdtemp(prefix="allonym-postgres-"))
        user = "nobody" if os.geteuid() == 0 else None
        if user:
            shutil.chown(self._cluster, user)
        create = [postgres_program("initdb"), "--no-sync", "-U", "allonym", "-E", "UTF8", "."]
        subprocess.run(create, cwd=self._cluster, user=user, check=True, capture_output=True)
        command = [postgres_program("postgres"), "-D", ".", "-h", "127.0.0.1", "-p", port, "-k", ""]
        command += ["-N", 300]
        super().__init__(command, folder / "postgres.log", port=port, cwd=self._cluster, user=user)

    def __exit__(self, *error: object) -> None:
        super().__exit__()
        shutil.rmtree(self._cluster)

    def answers(self) -> bool:
        try:
            psycopg.connect(self.url, connect_timeout=2).close()
        except psycopg.OperationalError:
            return False
        return True


def postgres_program(name: str) -> str | None:
    """Debian keeps the server's programs off the PATH."""
    return shutil.which(name) or max(glob.glob(f"/usr/lib/postgresql/*/bin/{name}"), default=None)
