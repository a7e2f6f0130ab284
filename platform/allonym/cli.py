"""The `allonym` command: Django's management commands under the product's name."""

import contextlib
import os
import sys
import tempfile
from collections.abc import Iterator
from importlib.metadata import version
from typing import NoReturn

import django
from django.core.exceptions import ImproperlyConfigured
from django.core.management import CommandError, execute_from_command_line
from django.db import DatabaseError

# Listed here so that help needs no settings, data folder or database.
COMMANDS = {
    "serve [--demo]": "run the relay, the admin and background work",
    "admin create NAME": "create a platform administrator and print the password",
    "admin reset NAME": "give a locked-out user a new password",
    "apply FILE": "create or update providers, models, tenants and projects",
    "key create TENANT/PROJECT": "print a new API key",
    "token create USER": "print a new personal token for the management API",
    "explain TENANT/PROJECT": "print what happens to each type and for each model",
    "anonymize [FILE]": "print text with placeholders",
    "deanonymize [FILE]": "print text with the values put back",
    "audit export": "write the audit trail as JSON Lines or CSV",
    "audit verify": "check that the audit trail is intact",
    "audit checkpoint": "write a signed note of the newest seals, to keep elsewhere",
    "audit bundle --tenant SLUG": "write a trail that verifies with the public key alone",
    "secret rotate": "rewrap the key ring under a new secret",
    "evaluate FILE": "score a project's policy on a labelled corpus",
}
NEED_TABLES = {usage.split()[0] for usage in COMMANDS} | {"createsuperuser", "changepassword"}
NEED_TABLES -= {"audit"}  # it prepares them itself, because checking a bundle needs none
FAILURE_STATUS = {"evaluate": 2}  # its 1 says that the leak rate is too high


def main() -> None:
    os.environ.setdefault("DJANGO_SETTINGS_MODULE", "allonym.settings")
    arguments = sys.argv[1:]
    if arguments in ([], ["help"], ["-h"], ["--help"]):
        print(usage())
    elif arguments in (["version"], ["--version"]):
        print(version("allonym"))
    else:
        try:
            with scratch_folder() if checks_a_bundle(arguments) else contextlib.nullcontext():
                run(arguments)
        except (CommandError, ImproperlyConfigured) as error:
            fail(arguments[0], str(error))
        except DatabaseError as error:
            fail(arguments[0], f"The database is unavailable: {error}")


def fail(command: str, cause: str) -> NoReturn:
    print(f"allonym: {cause}", file=sys.stderr)
    sys.exit(FAILURE_STATUS.get(command, 1))


def run(arguments: list[str]) -> None:
    django.setup()
    if arguments[0] in NEED_TABLES and not {"-h", "--help"} & set(arguments):
        from allonym.database import prepare_database

        prepare_database(upgrade_shared=arguments[0] == "serve")
    execute_from_command_line(["allonym", *arguments])


def checks_a_bundle(arguments: list[str]) -> bool:
    """An option's name may be shortened, or joined to its value."""
    return arguments[:2] == ["audit", "verify"] and any(a.startswith("--b") for a in arguments)


@contextlib.contextmanager
def scratch_folder() -> Iterator[None]:
    """Loading the settings makes a data folder and a secret, which an auditor has no use for."""
    with tempfile.TemporaryDirectory() as folder:
        os.environ |= {"ALLONYM_DATA_DIR": folder, "DATABASE_URL": ""}
        yield


def usage() -> str:
    width = max(map(len, COMMANDS))
    lines = [f"  {usage:{width}}  {purpose}" for usage, purpose in COMMANDS.items()]
    return "\n".join(
        [
            "usage: allonym COMMAND [OPTIONS]\n",
            *lines,
            "\n`allonym COMMAND --help` lists a command's options.",
            "Django's own commands, such as `migrate` and `check --deploy`, work too.",
        ]
    )
