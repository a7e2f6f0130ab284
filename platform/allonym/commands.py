"""What the commands share."""

from django.core.management import CommandError

from audit.actor import command_line_actor
from tenants.access import SystemActor, project_at
from tenants.models import Project


def command_actor() -> SystemActor:
    return SystemActor(command_line_actor().name)


def named_project(path: str) -> Project:
    try:
        return project_at(path)
    except Project.DoesNotExist as error:
        raise CommandError(str(error)) from None
