from argparse import ArgumentParser, FileType
from typing import IO, Any

from django.core.management import BaseCommand, CommandError
from django.db import transaction

from allonym.commands import command_actor
from allonym.config_file import ConfigError, apply_config
from allonym.config_file.loading import load


class Command(BaseCommand):
    help = "Creates or updates providers, models, tenants and projects, all or nothing."
    requires_system_checks = []

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("file", type=FileType("rb"), help="YAML or JSON; - for standard input")
        parser.add_argument("--dry-run", action="store_true", help="check and report, save nothing")

    def handle(self, *, file: IO[bytes], dry_run: bool, **_: Any) -> None:
        try:
            document = load(file)
            with transaction.atomic():
                report = apply_config(document, command_actor())
                transaction.set_rollback(dry_run)
        except ConfigError as error:
            raise CommandError(f"{error}\nNothing was changed.") from None
        for name, saved in report:
            self.stdout.write(f"{name}: {saved.outcome}")
            for risk in saved.risks:
                self.stderr.write(f"  Note: {risk}", self.style.WARNING)
        if dry_run:
            self.stdout.write("This was a dry run. Nothing was changed.")
