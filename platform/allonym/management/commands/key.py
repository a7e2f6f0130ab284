from argparse import ArgumentParser
from typing import Any

from django.core.exceptions import ValidationError
from django.core.management import BaseCommand, CommandError

from allonym.commands import command_actor, named_project
from tenants.keys import create_key


class Command(BaseCommand):
    help = "Prints a new API key, which is never shown again."
    requires_system_checks = []

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("verb", choices=["create"])
        parser.add_argument("project", metavar="TENANT/PROJECT")
        parser.add_argument("--name", default="", help="what the key is used for")

    def handle(self, *args: Any, **options: Any) -> None:
        project = named_project(options["project"])
        try:
            self.stdout.write(create_key(project, command_actor(), name=options["name"]))
        except ValidationError as error:
            raise CommandError(" ".join(error.messages)) from None
