"""The writer's own connection, which no page or report can keep it waiting for."""

from collections.abc import Sequence
from typing import Any

import psycopg
from django.db import connection, transaction

from audit.encoding import MAC_PURPOSE
from audit.inserts import NewRow, insert
from keystore.ring import key


class Line:
    """Used by one thread. After a failure, the next commit connects anew."""

    def __init__(self) -> None:
        self._postgresql: psycopg.Connection[Any] | None = None

    def commit(self, rows: Sequence[NewRow]) -> None:
        try:
            key(MAC_PURPOSE)
            if connection.vendor == "sqlite":
                with transaction.atomic():
                    insert(connection.connection, rows)
            else:
                self._commit_postgresql(rows)
        except Exception:
            self._close()
            raise

    def _commit_postgresql(self, rows: Sequence[NewRow]) -> None:
        if self._postgresql:
            try:
                return insert(self._postgresql, rows)
            except psycopg.OperationalError:
                # The server may have restarted, or dropped an idle connection.
                self._close()
        connection.close()  # Loading the key may have borrowed one from the pool.
        self._postgresql = _connect()
        return insert(self._postgresql, rows)

    def _close(self) -> None:
        if self._postgresql:
            self._postgresql.close()
            self._postgresql = None
        connection.close()


def _connect() -> psycopg.Connection[Any]:
    limits = {"connect_timeout": 3, "tcp_user_timeout": 10_000, "keepalives_idle": 10}
    parameters = limits | connection.get_connection_params() | {"prepare_threshold": 0}
    return psycopg.connect(**parameters, autocommit=True)
