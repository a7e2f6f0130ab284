import sys
from argparse import ArgumentParser, FileType
from typing import Any

from django.core.management import BaseCommand, CommandError
from ruamel.yaml import YAML
from ruamel.yaml.error import MarkedYAMLError, YAMLError

from allonym.commands import command_actor
from allonym.config_file import ConfigError, apply_config


class Command(BaseCommand):
    help = "Creates or updates providers, models, tenants and projects, all or nothing."
    requires_system_checks = []

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("file", type=FileType("rb"), help="YAML or JSON; - for standard input")

    def handle(self, *args: Any, **options: Any) -> None:
        try:
            report = apply_config(
                YAML(typ="safe", pure=True).load(options["file"]), command_actor()
            )
        except MarkedYAMLError as error:
            # The error's own text quotes the line, which may be a list entry or a key.
            line = error.problem_mark.line + 1 if error.problem_mark else 1
            cause = "a key is there twice" if "duplicate" in str(error.problem) else error.problem
            raise CommandError(f"Line {line} is not valid YAML: {cause}.") from None
        except YAMLError:
            raise CommandError("The file is not UTF-8 text.") from None
        except ConfigError as error:
            raise CommandError(f"{error}\nNothing was changed.") from None
        for name, saved in report:
            self.stdout.write(f"{name}: {saved.outcome}")
            for risk in saved.risks:
                print(f"  Note: {risk}", file=sys.stderr)
