from argparse import ArgumentParser
from typing import Any

from django.core.exceptions import ValidationError
from django.core.management import BaseCommand, CommandError

from allonym.commands import add_credential_arguments, command_actor, named_project
from tenants.keys import create_key


class Command(BaseCommand):
    help = "Prints a new API key, which is never shown again."
    requires_system_checks = []

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("verb", choices=["create"])
        parser.add_argument("project", metavar="TENANT/PROJECT")
        add_credential_arguments(parser)

    def handle(self, *, project: str, name: str, expires_at: Any, **_: Any) -> str:
        try:
            owner = named_project(project)
            return create_key(owner, command_actor(), name=name, expires_at=expires_at)
        except ValidationError as error:
            raise CommandError(" ".join(error.messages)) from None
