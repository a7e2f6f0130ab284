"""One database and one real server for the whole run.

Rows are really committed, because the server, the audit writer and workers read them on
connections of their own. Nothing is flushed, so each test makes a tenant for itself.
"""

import os
import socket
import threading
import time
from urllib.parse import urlsplit

import pytest
import uvicorn
from django.db import connection
from django.test.utils import setup_databases
from hypothesis import settings as hypothesis_settings

pytest_plugins = ["tests.cast", "tests.provider"]

hypothesis_settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
hypothesis_settings.load_profile("seeded")


@pytest.fixture(scope="session")
def database(django_test_environment, django_db_blocker):
    django_db_blocker.unblock()
    setup_databases(verbosity=0, interactive=False, serialized_aliases=())
    yield
    if connection.vendor == "postgresql":
        with connection._nodb_cursor() as cursor:
            cursor.execute(f'DROP DATABASE "{connection.settings_dict["NAME"]}" WITH (FORCE)')


@pytest.fixture(scope="session")
def process_env(database):
    """The environment for a command, server or worker that shares the tests' database."""
    env = os.environ | {"DJANGO_SETTINGS_MODULE": "allonym.settings"}
    if url := env.get("DATABASE_URL"):
        name = connection.settings_dict["NAME"]
        env["DATABASE_URL"] = urlsplit(url)._replace(path=f"/{name}").geturl()
    return env


@pytest.fixture(scope="session")
def server(database):
    """The base URL of the product's ASGI application on uvicorn."""
    from allonym.asgi import application

    listener = socket.create_server(("127.0.0.1", 0))
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    running = uvicorn.Server(uvicorn.Config(application, log_config=None, access_log=False))
    thread = threading.Thread(target=running.run, args=([listener],), daemon=True)
    thread.start()
    while not running.started:
        assert thread.is_alive(), "the server did not start"
        time.sleep(0.01)
    yield f"http://127.0.0.1:{listener.getsockname()[1]}"
    running.should_exit = True
    thread.join(5)
