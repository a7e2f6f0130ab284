from argparse import ArgumentParser
from typing import Any

from django.core.exceptions import ValidationError
from django.core.management import BaseCommand, CommandError

from allonym.administrators import create_administrator, reset_account
from allonym.commands import command_actor

ACTIONS = {"create": create_administrator, "reset": reset_account}


class Command(BaseCommand):
    help = (
        "Creates a platform administrator, or resets a user's password, two-step login and "
        "lock-out. Prints the new password."
    )
    requires_system_checks = []

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("action", choices=ACTIONS)
        parser.add_argument("name")

    def handle(self, *, action: str, name: str, **_: Any) -> str:
        try:
            return ACTIONS[action](name, command_actor())
        except ValidationError as error:
            raise CommandError(" ".join(error.messages)) from error
