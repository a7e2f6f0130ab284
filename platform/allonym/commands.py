"""What the commands share."""

from argparse import ArgumentParser, ArgumentTypeError
from datetime import datetime, timedelta

from django.core.management import CommandError
from django.utils import timezone

from audit.actor import command_line_actor
from tenants.access import SystemActor, project_at
from tenants.models import Project


def command_actor() -> SystemActor:
    return SystemActor(command_line_actor().name)


def add_credential_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("--name", default="", help="what it is used for")
    parser.add_argument(
        "--days", dest="expires_at", metavar="N", type=_days_on, help="it expires after N days"
    )


def _days_on(text: str) -> datetime:
    if not (text.isdecimal() and 1 <= int(text) <= 36500):
        raise ArgumentTypeError("give a whole number of days, from 1 to 36500")
    return timezone.now() + timedelta(days=int(text))


def named_project(path: str) -> Project:
    try:
        return project_at(path)
    except Project.DoesNotExist as error:
        raise CommandError(str(error)) from None
