"""Before a command runs: brings the tables up to date, and checks the secret against them."""

import contextlib
import fcntl
from collections.abc import Iterator

from django.conf import settings
from django.core.management import CommandError, call_command
from django.db import connection
from django.db.migrations.executor import MigrationExecutor

from keystore.ring import WrongSecretError, check_secret

MIGRATION_LOCK = 0x616C6C6F  # any number that all our processes agree on


def prepare_database(*, upgrade_shared: bool) -> None:
    _migrate_when_needed(upgrade_shared)
    try:
        check_secret()
    except WrongSecretError as error:
        raise CommandError(error) from error


def _migrate_when_needed(upgrade_shared: bool) -> None:
    """Servers elsewhere may be using a PostgreSQL database, so only `serve` upgrades one."""
    with _alone():
        executor = MigrationExecutor(connection)
        if not executor.migration_plan(executor.loader.graph.leaf_nodes()):
            return
        in_use = connection.vendor != "sqlite" and executor.loader.applied_migrations
        if in_use and not upgrade_shared:
            raise CommandError("The database is from an older version. Run `allonym migrate`.")
        call_command("migrate", interactive=False, verbosity=0, skip_checks=True)


@contextlib.contextmanager
def _alone() -> Iterator[None]:
    """Both kinds of lock end with their process, so a killed command leaves none behind."""
    if connection.vendor == "sqlite":
        with (settings.DATA_DIR / "migration.lock").open("w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            yield
        return
    with connection.cursor() as cursor:
        cursor.execute("SELECT pg_advisory_lock(%s)", [MIGRATION_LOCK])
        try:
            yield
        finally:
            cursor.execute("SELECT pg_advisory_unlock(%s)", [MIGRATION_LOCK])
