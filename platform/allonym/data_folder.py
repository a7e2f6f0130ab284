"""The folder that holds the embedded database and its secret."""

import contextlib
import os
import secrets
import tempfile
from collections.abc import Iterator
from pathlib import Path

from django.core.exceptions import ImproperlyConfigured


@contextlib.contextmanager
def _naming_the_setting() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        message = f"The data folder cannot be used: {error}. Check ALLONYM_DATA_DIR."
        raise ImproperlyConfigured(message) from None


@_naming_the_setting()
def data_folder() -> Path:
    folder = Path(os.environ.get("ALLONYM_DATA_DIR") or "data").resolve()
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    return folder


@_naming_the_setting()
def stored_secret(folder: Path) -> str:
    """The generated secret. Of two processes that start at once, both get the same one."""
    path = folder / "secret_key"
    if not path.exists():
        with tempfile.NamedTemporaryFile("w", dir=folder) as draft:
            draft.write(secrets.token_urlsafe(48))
            draft.flush()
            os.fsync(draft.fileno())
            with contextlib.suppress(FileExistsError):
                os.link(draft.name, path)
    return path.read_text().strip()
