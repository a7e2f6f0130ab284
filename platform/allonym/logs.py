"""JSON log lines that carry the request id and never a prompt, an answer or a value.

An exception's message often quotes its input, so only its type and frames are logged. What a
library passes to its logger is unknown, so only its constant wording and numbers are kept.
"""

import logging
import re
import sys
import threading
import traceback
import warnings
from collections.abc import Iterator, Mapping
from contextvars import ContextVar
from datetime import UTC, datetime
from typing import Any

import orjson

request_id: ContextVar[str] = ContextVar("request_id", default="")

OUR_PACKAGES = frozenset({"allonym", "anonymization", "audit", "keystore", "tenants"})
# These pass what varies as arguments. Others, asyncio among them, format it into the message.
CONSTANT_WORDING = ("uvicorn.error", "celery.", "psycopg.pool", "django.request")
CONVERSION = re.compile(r"%(?:\((\w+)\))?[-#0 +.\d]*[a-z]")
WITHHELD = "<withheld>"


class JsonFormatter(logging.Formatter):
    """Our own code adds keys to a line with `extra={"fields": {...}}`."""

    def format(self, record: logging.LogRecord) -> str:
        line: dict[str, Any] = {
            "time": datetime.fromtimestamp(record.created, UTC),
            "level": record.levelname.lower(),
            "logger": record.name,
        }
        if record.name.partition(".")[0] in OUR_PACKAGES:
            line["message"] = _our_message(record)
            line.update(getattr(record, "fields", ()))
        else:
            line["message"] = _library_message(record)
            line["source"] = f"{record.pathname}:{record.lineno}"
        if current := request_id.get():
            line.setdefault("request_id", current)
        if record.exc_info and record.exc_info[1]:
            line["exceptions"] = list(_exception_chain(record.exc_info[1]))
        return orjson.dumps(line, default=_type_name).decode()


class Handler(logging.StreamHandler):  # type: ignore[type-arg]
    def __init__(self) -> None:
        super().__init__()
        self.setFormatter(JsonFormatter())

    def handleError(self, record: logging.LogRecord) -> None:
        """The standard report of a faulty log call would print its arguments."""
        source = f"{record.pathname}:{record.lineno}"
        line = {"level": "error", "message": "A line could not be logged", "source": source}
        print(orjson.dumps(line).decode(), file=sys.stderr)


def capture_uncaught() -> None:
    """For long-running processes: what Python would print in full goes through the log instead."""

    def report(error: BaseException | None) -> None:
        logging.getLogger(__name__).error("Uncaught exception", exc_info=error)

    sys.excepthook = lambda kind, error, frames: report(error)
    sys.unraisablehook = lambda details: report(details.exc_value)
    threading.excepthook = lambda details: report(details.exc_value)
    warnings.showwarning = _show_warning
    # Neither is the operator's to mend: static files are small, and a worker runs as its server.
    warnings.filterwarnings("ignore", "StreamingHttpResponse must consume synchronous")
    warnings.filterwarnings("ignore", "You're running the worker with superuser")


def _show_warning(
    message: object, category: type[Warning], filename: str, lineno: int, *_: object, **__: object
) -> None:
    logging.getLogger(__name__).warning("%s at %s:%d", category.__name__, filename, lineno)


def _our_message(record: logging.LogRecord) -> str:
    def plain(value: object) -> object:
        return _type_name(value) if isinstance(value, BaseException) else value

    message = str(plain(record.msg))
    if isinstance(record.args, Mapping):
        return message % {key: plain(value) for key, value in record.args.items()}
    return message % tuple(map(plain, record.args)) if record.args else message


def _library_message(record: logging.LogRecord) -> str:
    wording = record.msg
    if not (record.name.startswith(CONSTANT_WORDING) and isinstance(wording, str)):
        return WITHHELD
    if "Traceback" in wording:
        return WITHHELD
    named = record.args if isinstance(record.args, Mapping) else {}
    positional = iter(record.args if isinstance(record.args, tuple) else ())

    def shown(conversion: re.Match[str]) -> str:
        key = conversion[1]
        value = named.get(key) if key else next(positional, None)
        if isinstance(value, int | float) or key in ("name", "id"):  # a Celery task's own
            return str(value)
        return _type_name(value) if isinstance(value, BaseException) else WITHHELD

    return CONVERSION.sub(shown, wording).strip()


def _exception_chain(error: BaseException | None) -> Iterator[dict[str, object]]:
    seen: set[int] = set()
    while error and id(error) not in seen:
        seen.add(id(error))
        frames = [
            f"{frame.f_code.co_filename}:{line} in {frame.f_code.co_name}"
            for frame, line in traceback.walk_tb(error.__traceback__)
        ]
        yield {"type": _type_name(error), "frames": frames}
        error = error.__cause__ or error.__context__


def _type_name(value: object) -> str:
    return f"{type(value).__module__}.{type(value).__qualname__}".removeprefix("builtins.")
