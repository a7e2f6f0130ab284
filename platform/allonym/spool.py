"""Keeps large request bodies and uploads out of memory without writing them to disk in clear."""

import io
import os
import tempfile
from collections.abc import Awaitable, Callable, Mapping
from typing import IO, Any

from cryptography.hazmat.primitives.ciphers import Cipher, algorithms, modes
from django.conf import settings
from django.core.exceptions import RequestAborted
from django.core.files.uploadedfile import UploadedFile
from django.core.files.uploadhandler import FileUploadHandler
from django.core.handlers.asgi import ASGIHandler

_BLOCK_BYTES = 16


class _Encrypted(io.RawIOBase):
    """Under a key that only this object has. Write each position once: CTR allows no more."""

    def __init__(self, file: IO[bytes]) -> None:
        self._file, self._key = file, algorithms.AES(os.urandom(32))

    def readable(self) -> bool:
        return True

    writable = seekable = readable

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        return self._file.seek(offset, whence)

    def write(self, data: Any) -> int:
        return self._file.write(self._crypt(self._file.tell(), bytes(data)))

    def readinto(self, buffer: Any) -> int:
        data = self._crypt(self._file.tell(), self._file.read(len(buffer)))
        buffer[: len(data)] = data
        return len(data)

    def close(self) -> None:
        super().close()
        self._file.close()

    def _crypt(self, offset: int, data: bytes) -> bytes:
        block, skipped = divmod(offset, _BLOCK_BYTES)
        cipher = Cipher(self._key, modes.CTR(block.to_bytes(_BLOCK_BYTES)))
        return cipher.encryptor().update(bytes(skipped) + data)[skipped:]


class Handler(ASGIHandler):
    async def read_body(self, receive: Callable[[], Awaitable[Mapping[str, Any]]]) -> IO[bytes]:
        spooled = tempfile.SpooledTemporaryFile(settings.FILE_UPLOAD_MAX_MEMORY_SIZE)  # noqa: SIM115
        body = io.BufferedRandom(_Encrypted(spooled))
        while (message := await receive())["type"] != "http.disconnect":
            body.write(message.get("body", b""))
            if not message.get("more_body"):
                body.seek(0)
                return body
        body.close()
        raise RequestAborted


class UploadHandler(FileUploadHandler):
    def new_file(self, *args: Any, **kwargs: Any) -> None:
        super().new_file(*args, **kwargs)
        self.file = io.BufferedRandom(_Encrypted(tempfile.TemporaryFile()))  # noqa: SIM115

    def receive_data_chunk(self, raw_data: bytes, start: int) -> None:
        self.file.write(raw_data)

    def file_complete(self, file_size: int) -> UploadedFile:
        self.file.seek(0)
        return UploadedFile(self.file, self.file_name, self.content_type, file_size, self.charset)
