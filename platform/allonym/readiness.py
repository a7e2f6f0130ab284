"""What a serving process does before it takes calls and after its last, and whether it is ready."""

import logging

from django.db import Error, connection

logger = logging.getLogger(__name__)
_started = False


async def start() -> None:
    global _started
    _started = True


async def stop() -> None:
    global _started
    _started = False


def checks() -> dict[str, bool]:
    return {"tagger": _started, "database": _database_answers()}


def _database_answers() -> bool:
    try:
        with connection.cursor() as cursor:
            cursor.execute("SELECT 1 FROM django_migrations LIMIT 1")
    except Error:
        logger.warning("The database does not answer")
        return False
    return True
