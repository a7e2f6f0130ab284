"""What `allonym anonymize` and `allonym deanonymize` share."""

import asyncio
import sys
from argparse import ArgumentParser, FileType
from collections.abc import Callable
from typing import Any

from django.core.management import BaseCommand, CommandError

from allonym.commands import command_actor, named_project
from allonym.relay.caller import Caller
from allonym.relay.errors import as_refusal
from allonym.relay.trail import Trail
from anonymization.engine.deadline import Deadline
from anonymization.snapshots import project_snapshot

_SECONDS = 24 * 3600


class Filter(BaseCommand):
    requires_system_checks = []

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument(
            "files", nargs="*", type=FileType("rb"), metavar="FILE", help="default: standard input"
        )
        parser.add_argument("--project", required=True, metavar="TENANT/PROJECT")
        kept = parser.add_mutually_exclusive_group()
        kept.add_argument("--ticket", metavar="FILE", help="the file that holds the ticket")
        kept.add_argument("--thread", metavar="ID", help="use conversation memory instead")

    def texts(self, options: dict[str, Any]) -> list[str]:
        """As bytes first, so that line ends come back as they were."""
        try:
            return [file.read().decode() for file in options["files"] or [sys.stdin.buffer]]
        except UnicodeDecodeError:
            raise CommandError("The input is not UTF-8 text.") from None

    def operate(self, operation: Callable[..., Any], request: Any, options: dict[str, Any]) -> Any:
        snapshot = project_snapshot(named_project(options["project"]))
        trail = Trail(Caller(snapshot, command_actor()), operation.__name__)
        try:
            answer = operation(request, snapshot, trail, Deadline(_SECONDS))
            asyncio.run(trail.served(f"text.{operation.__name__}"))
        except Exception as error:
            refusal = as_refusal(error)
            asyncio.run(trail.refused(refusal))
            raise CommandError(refusal.message) from None
        return answer

    def print(self, texts: list[str]) -> None:
        sys.stdout.buffer.write("".join(texts).encode())
