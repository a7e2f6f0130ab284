from argparse import ArgumentParser
from typing import Any

from django.contrib.auth.models import User
from django.core.exceptions import ValidationError
from django.core.management import BaseCommand, CommandError

from allonym.commands import add_credential_arguments, command_actor
from tenants.tokens import create_token


class Command(BaseCommand):
    help = "Prints a new personal token for the management API, which is never shown again."
    requires_system_checks = []

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("verb", choices=["create"])
        parser.add_argument("username", metavar="USER")
        add_credential_arguments(parser)

    def handle(self, *, username: str, name: str, expires_at: Any, **_: Any) -> str:
        user = User.objects.filter(username=username, is_active=True).first()
        if user is None:
            raise CommandError(f"There is no active user '{username}'.")
        try:
            return create_token(command_actor(), user=user, name=name, expires_at=expires_at)
        except ValidationError as error:
            raise CommandError(" ".join(error.messages)) from None
