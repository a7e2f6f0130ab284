"""Documents and uploaded files, encrypted in rows and bound to their corpus."""

import io
import math
import time
from collections.abc import Iterable, Iterator
from typing import IO, Any, BinaryIO

import orjson
from django.db.models import QuerySet

from anonymization.evaluation.documents import Document, Label
from anonymization.evaluation.models import Corpus, FileChunk, StoredDocument, Upload
from keystore.cipher import decrypt, encrypt, keyed_hash

CHUNK_BYTES = 512 * 1024
_ERASING_SECONDS = 1  # within a request
_PURPOSE = "corpora"
_ROWS_PER_DELETE = 100


def seal(corpus_id: int, value: object) -> bytes:
    return encrypt(_PURPOSE, orjson.dumps(value, default=tuple), bound_to=b"corpus %d" % corpus_id)


def unseal(corpus_id: int, data: bytes | memoryview) -> Any:
    return orjson.loads(decrypt(_PURPOSE, bytes(data), bound_to=b"corpus %d" % corpus_id))


def value_digest(corpus_id: int, value: str) -> str:
    return keyed_hash("corpus values", f"{corpus_id} {value}".encode()).hex()[:24]


def new_row(corpus: Corpus, document: Document, upload: Upload | None = None) -> StoredDocument:
    if document.labels is None:
        status = StoredDocument.Status.UNREVIEWED
    else:
        status = StoredDocument.Status.LABELLED if upload else StoredDocument.Status.REVIEWED
    return StoredDocument(
        corpus=corpus,
        upload=upload,
        status=status,
        language=document.language,
        characters=len(document.text),
        has_file_labels=upload is not None,
        encrypted=seal(corpus.pk, document),
    )


def open_document(row: StoredDocument) -> Document:
    name, language, text, labels = unseal(row.corpus_id, row.encrypted)
    labels = None if labels is None else tuple(Label(*label) for label in labels)
    document = Document(name, language, text, labels)
    return document.with_types(row.upload.types) if row.upload and row.has_file_labels else document


def labelled_types(row: StoredDocument, document: Document) -> set[str] | None:
    """A file labels only some types. Whoever reviews a document sees them all."""
    if row.upload is None or row.status == StoredDocument.Status.REVIEWED:
        return None
    own = (label.type for label in document.labels or () if label.scored)
    return {*filter(None, row.upload.types.values()), *own}


def store_file(upload: Upload, position: int, file: IO[bytes]) -> int:
    """Returns the file's size."""
    size = 0
    for number, data in enumerate(iter(lambda: file.read(CHUNK_BYTES), b"")):
        encrypted = encrypt(_PURPOSE, data, bound_to=_chunk_name(upload, position, number))
        FileChunk.objects.create(upload=upload, file=position, number=number, encrypted=encrypted)
        size += len(data)
    return size


def open_file(upload: Upload, position: int, size: int) -> BinaryIO:
    return io.BufferedReader(_StoredFile(upload, position, size))


def delete_gradually(
    rows: QuerySet[Any], at_once: int = _ROWS_PER_DELETE, until: float = math.inf
) -> bool:
    """Whether all rows were gone by `until`, on the monotonic clock.

    SQLite has one writer, so a long transaction, or many with no pause, would hold up the relay's
    audit rows.
    """
    while ids := list(rows.order_by().values_list("pk", flat=True)[:at_once]):
        if (started := time.monotonic()) > until:
            return False
        rows.filter(pk__in=ids).only("pk").delete()
        if len(ids) == at_once:
            time.sleep(time.monotonic() - started)
    return True


def erase(holder: Corpus | Upload, seconds: float = _ERASING_SECONDS) -> None:
    """Erases a deleted corpus or a discarded upload. What takes longer is left to the workers."""
    until, whole = time.monotonic() + seconds, isinstance(holder, Corpus)
    uploads = holder.uploads.all() if isinstance(holder, Corpus) else [holder]
    documents = StoredDocument.objects.filter(**{"corpus" if whole else "upload": holder})
    chunks = FileChunk.objects.filter(upload__in=uploads)
    if delete_gradually(chunks, 2, until) and delete_gradually(documents, until=until):
        type(holder).objects.filter(pk=holder.pk).delete()


def in_groups(documents: Iterable[Document], characters: int) -> Iterator[list[Document]]:
    group, size = [], 0
    for document in documents:
        group.append(document)
        if (size := size + len(document.text) + 500) >= characters:
            yield group
            group, size = [], 0
    if group:
        yield group


def _chunk_name(upload: Upload, position: int, number: int) -> bytes:
    return b"upload %d file %d chunk %d" % (upload.pk, position, number)


class _StoredFile(io.RawIOBase):
    """Seekable, as zip archives and PDFs need, with one chunk in memory at a time."""

    def __init__(self, upload: Upload, position: int, size: int) -> None:
        self._upload, self._position, self._size = upload, position, size
        self._offset, self._number, self._chunk = 0, -1, b""

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        self._offset = max(0, offset + (0, self._offset, self._size)[whence])
        return self._offset

    def readinto(self, buffer: Any) -> int:
        if self._offset >= self._size:
            return 0
        number, start = divmod(self._offset, CHUNK_BYTES)
        if number != self._number:
            row = FileChunk.objects.get(upload=self._upload, file=self._position, number=number)
            name = _chunk_name(self._upload, self._position, number)
            self._number = number
            self._chunk = decrypt(_PURPOSE, bytes(row.encrypted), bound_to=name)
        data = self._chunk[start : start + len(buffer)]
        buffer[: len(data)] = data
        self._offset += len(data)
        return len(data)
