"""What `allonym anonymize` and `allonym deanonymize` share."""

import asyncio
import logging
import sys
from argparse import ArgumentParser, FileType
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from django.core.management import BaseCommand, CommandError

from allonym.commands import command_actor, named_project
from allonym.relay.caller import Caller
from allonym.relay.errors import as_refusal
from allonym.relay.trail import Trail
from anonymization.engine.actions import Action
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
        contents = [file.read() for file in options["files"] or [sys.stdin.buffer]]
        with suppress(UnicodeDecodeError):
            # UTF-16 can pass for UTF-8, with a NUL between the letters that hides every name.
            if not any(b"\0" in content for content in contents):
                return [content.decode() for content in contents]
        raise CommandError("The input is not UTF-8 text.")

    def operate(self, operation: Callable[..., Any], request: Any, options: dict[str, Any]) -> Any:
        logging.getLogger("allonym.relay").setLevel(logging.WARNING)  # no line for each call
        snapshot = project_snapshot(named_project(options["project"]))
        trail = Trail(Caller(snapshot, command_actor()), operation.__name__)
        try:
            answer = operation(request, snapshot, trail, Deadline(_SECONDS))
            asyncio.run(trail.served(f"text.{operation.__name__}"))
        except Exception as error:
            refusal = as_refusal(error)
            asyncio.run(trail.refused(refusal))
            raise CommandError(refusal.message) from None
        if warned := trail.findings.types(snapshot.policy, Action.WARN):
            self.stderr.write(f"Left in clear, as the policy says: {', '.join(warned)}.")
        if unknown := trail.restored.get("placeholders_unknown"):
            self.stderr.write(f"Placeholders that were never issued: {unknown}.")
        return answer

    def print(self, texts: list[str]) -> None:
        sys.stdout.buffer.write("".join(texts).encode())
