"""What a serving process does before it takes calls and after its last, and whether it is ready."""

import asyncio
import gc
import logging

from django.db import Error, connection

from allonym import allocator
from anonymization.engine.engine import Engine
from anonymization.engine.policy import Policy
from anonymization.engine.tagger import load_tagger
from audit import writer
from tenants import outbound

logger = logging.getLogger(__name__)
_detecting = False


async def start() -> None:
    """If detection does not work, the admin still does; calls are refused and /readyz says no."""
    global _detecting
    try:
        await asyncio.to_thread(_warm_up)
    except Exception:
        logger.exception("The tagger could not be loaded, or fails its self-test on this machine")
    else:
        _detecting = True
    gc.freeze()  # What has been loaded stays, so later collections need not walk it.
    allocator.trim()


async def stop() -> None:
    await outbound.close()
    await asyncio.to_thread(writer.flush)


def checks() -> dict[str, bool]:
    return {"tagger": _detecting, "database": _database_answers()}


def _warm_up() -> None:
    """The first caller should not wait for imports, word lists and patterns."""
    load_tagger()  # which runs its self-test
    Engine(Policy(), b"").detect("Call Ada Byron in London on +44 20 7946 0000, or ada@example.org")


def _database_answers() -> bool:
    try:
        with connection.cursor() as cursor:
            cursor.execute("SELECT 1 FROM django_migrations LIMIT 1")
    except Error:
        logger.warning("The database does not answer")
        return False
    return True
