"""An Allonym installation, set up and run through its own commands, with default settings."""

import contextlib
import os
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

import yaml

from benchmarks.rig.client import Endpoint
from benchmarks.rig.processes import Provider, Service, free_port, scratch_folder

PROJECTS = ("first", "second", "third")
MODELS = ("instant", "pause-5", "pause-20", "pause-200")
TENANTS = ("acme", "other")


class Installation:
    def __init__(self, folder: Path, **settings: str) -> None:
        self.folder = folder
        ours = ("DATABASE_URL", "REDIS_URL", "ALLONYM_SECRET_KEY", "DJANGO_SETTINGS_MODULE")
        self.env = {name: value for name, value in os.environ.items() if name not in ours}
        self.env |= {"ALLONYM_DATA_DIR": str(folder / "data"), **settings}
        self.command = [sys.executable, "-m", "allonym"]

    def attempt(self, *arguments: str) -> subprocess.CompletedProcess[str]:
        command = [*self.command, *arguments]
        return subprocess.run(
            command, env=self.env, cwd=self.folder, capture_output=True, text=True, timeout=300
        )

    def run(self, *arguments: str) -> str:
        result = self.attempt(*arguments)
        if result.returncode:
            raise RuntimeError(f"allonym {arguments[0]} failed:\n{result.stdout}{result.stderr}")
        return result.stdout.strip()

    def configure(self, provider: Provider, **project_fields: object) -> None:
        """Tenants whose projects have the default policy, and a provider that needs masking."""
        speaks = ["chat", "responses", "messages", "embeddings"]
        projects = [{"slug": slug, **project_fields} for slug in PROJECTS]
        document = {
            "providers": [{"name": "cloud", "base_url": provider.url, "tier": 4, "speaks": speaks}],
            "models": [{"name": m, "targets": [{"provider": "cloud", "model": m}]} for m in MODELS],
            "tenants": [{"slug": slug, "name": slug, "projects": projects} for slug in TENANTS],
        }
        path = self.folder / "allonym.yaml"
        path.write_text(yaml.dump(document, Dumper=_WithoutAliases))
        self.run("apply", str(path))

    def key(self, project: str = "acme/first") -> str:
        return self.run("key", "create", project)

    def server(self, *options: str) -> Service:
        port = free_port()
        command = [*self.command, "serve", "--port", port, *options]
        log = self.folder / f"serve-{port}.log"
        return Service(command, log, env=self.env, port=port, probe="/readyz", cwd=self.folder)

    def celery(self, role: str, *options: str) -> Service:
        command = [sys.executable, "-m", "celery", "--app", "allonym", role, *options]
        return Service(command, self.folder / f"{role}.log", env=self.env, cwd=self.folder)


class _WithoutAliases(yaml.SafeDumper):
    def ignore_aliases(self, data: object) -> bool:
        return True


@contextlib.contextmanager
def serving(*options: str) -> Iterator[tuple[Installation, Service, Endpoint]]:
    """One server on the embedded database, in front of the instant provider."""
    with scratch_folder() as folder, Provider(folder) as provider:
        installation = Installation(folder)
        installation.configure(provider)
        key = installation.key()
        with installation.server(*options) as server:
            yield installation, server, Endpoint(server.port, key)
