import contextlib
from argparse import ArgumentParser
from typing import Any

from django.conf import settings
from django.contrib.auth.models import User
from django.core.management import BaseCommand, CommandError
from django.db import connections

from allonym import server
from allonym.background import supervised_worker
from anonymization.engine.tagger.files import ModelUnavailable, model_folder


class Command(BaseCommand):
    help = "Runs the relay and the admin and, without Redis, the background worker."
    requires_system_checks = []

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--host", default="127.0.0.1", help="default: %(default)s")
        parser.add_argument("--port", type=int, default=8000, help="default: %(default)s")
        parser.add_argument("--workers", type=int, default=1, help="serving processes; default: 1")
        parser.add_argument(
            "--demo", action="store_true", help="on first start, create a project to try"
        )

    def handle(self, *, host: str, port: int, workers: int, demo: bool, **_: Any) -> None:
        if workers < 1:
            raise CommandError("--workers must be at least 1.")
        try:
            listener = server.bind(host, port)
        except (OSError, OverflowError) as error:
            raise CommandError(
                f"Cannot listen on {host}:{port}: {error}. Choose another --host or --port."
            ) from error
        address = local_address(host, listener.getsockname()[1])
        try:
            model_folder()  # downloads once, with a progress bar, before any worker needs it
        except ModelUnavailable as error:
            raise CommandError(error) from error
        self.stdout.write(f"Admin:    {address}/admin/")
        if demo:
            from allonym.demo import create_demo, welcome

            listener.listen()  # so that a curl line pasted at once waits for its answer
            self.stdout.write(welcome(address, create_demo()) + "\n")
        elif not User.objects.exists():
            self.stdout.write("There is no user yet. `allonym admin create NAME` makes one.")
        self.stdout.flush()
        connections.close_all()
        with contextlib.nullcontext() if settings.REDIS_URL else supervised_worker():
            started = server.run(listener, workers)
        if not started:
            raise CommandError("The server could not start. The lines above name the cause.")


def local_address(host: str, port: int) -> str:
    host = {"0.0.0.0": "127.0.0.1", "": "127.0.0.1", "::": "::1"}.get(host, host)
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"
