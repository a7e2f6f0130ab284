"""Runs the ASGI application on uvicorn, in this process or in several."""

import contextlib
import gc
import multiprocessing
import os
import resource
import signal
import socket
import tempfile
import threading
from multiprocessing.process import BaseProcess
from typing import Any

import uvicorn
from django.conf import settings
from uvicorn.protocols.websockets.websockets_sansio_impl import WebSocketsSansIOProtocol
from uvicorn.supervisors import Multiprocess

from allonym import allocator
from allonym.logs import capture_uncaught


def bind(host: str, port: int) -> socket.socket:
    """Callers are refused until the server is ready, so a load balancer moves on at once."""
    listener = socket.socket(socket.AF_INET6 if ":" in host else socket.AF_INET)
    listener.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    try:
        listener.bind((host, port))
    except Exception:
        listener.close()
        raise
    return listener


def run(listener: socket.socket, workers: int) -> bool:
    """Serves until SIGTERM or Ctrl+C, then lets streams finish. False if start-up failed."""
    _allow_many_connections()
    config = uvicorn.Config(
        "allonym.server:application",
        factory=True,
        workers=workers,
        backlog=4096,
        lifespan="on",
        log_config=None,
        access_log=False,
        server_header=False,
        proxy_headers=bool(settings.TRUSTED_PROXIES),
        forwarded_allow_ips=settings.TRUSTED_PROXIES,
        ws=_DrainingSocket,
        ws_max_size=settings.MAX_REQUEST_BYTES,
        timeout_keep_alive=75,  # longer than proxies keep an idle connection, so they close first
        timeout_graceful_shutdown=settings.SHUTDOWN_SECONDS,
        timeout_worker_healthcheck=30,
    )
    return _run_one(config, listener) if workers == 1 else _run_several(config, listener)


def application() -> object:
    """Called in each serving process."""
    allocator.tune()
    gc.disable()  # Collecting during imports frees nothing and costs a quarter of their time.
    from allonym.asgi import application

    gc.freeze()
    gc.enable()
    capture_uncaught()
    if parent := multiprocessing.parent_process():
        threading.Thread(target=_stop_with, args=(parent,), daemon=True).start()
    return application


def _run_one(config: uvicorn.Config, listener: socket.socket) -> bool:
    server = uvicorn.Server(config)
    # Once it has shut down, uvicorn sends the signal again to the handler that it found.
    for stop in (signal.SIGINT, signal.SIGTERM):
        signal.signal(stop, server.handle_exit)
    with contextlib.suppress(SystemExit):
        server.run([listener])
    return server.started


def _run_several(config: uvicorn.Config, listener: socket.socket) -> bool:
    with tempfile.TemporaryDirectory(prefix="allonym-metrics-") as folder:
        os.environ["PROMETHEUS_MULTIPROC_DIR"] = folder
        supervisor = _Supervisor(config, [listener])
        supervisor.run()
    return supervisor.asked_to_stop


class _DrainingSocket(WebSocketsSansIOProtocol):
    def shutdown(self) -> None:
        """Leaves the closing to the consumer, where uvicorn would cut its streams."""
        if self.handshake_complete and self.initial_response is None and not self.close_sent:
            message: Any = {"type": "websocket.drain"}
            self.queue.put_nowait(message)
        else:
            super().shutdown()


class _Supervisor(Multiprocess):
    asked_to_stop = False

    def handle_term(self) -> None:
        """Closes our copy of the socket too, or new callers would wait on it unanswered."""
        self.asked_to_stop = True
        super().handle_term()
        self.sockets[0].close()

    handle_int = handle_term


def _stop_with(parent: BaseProcess) -> None:
    parent.join()
    os.kill(os.getpid(), signal.SIGTERM)


def _allow_many_connections() -> None:
    """A stream takes two descriptors, and the usual soft limit is 1,024."""
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    wanted = 65536 if hard == resource.RLIM_INFINITY else min(hard, 65536)
    with contextlib.suppress(ValueError, OSError):
        resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, wanted), hard))
