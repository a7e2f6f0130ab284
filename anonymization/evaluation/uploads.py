"""From files to documents: receive, read, preview, import.

The server only encrypts what it receives. A worker reads it into rows that no page or run sees
until the upload is imported, which changes one row: so nothing is ever half imported.
"""

import logging
from collections.abc import Iterator, Mapping, Sequence
from pathlib import PurePath
from typing import IO, Any, BinaryIO

from django.core.exceptions import ValidationError
from django.db import DatabaseError, transaction
from django.db.models import QuerySet
from django_scopes import scope, scopes_disabled

from anonymization.evaluation import leases, storage
from anonymization.evaluation.corpora import advance_revision, changing, record_on
from anonymization.evaluation.documents import UNKNOWN_LANGUAGE
from anonymization.evaluation.messages import READ_UPLOAD, send
from anonymization.evaluation.models import Corpus, FileChunk, StoredDocument, Upload
from anonymization.evaluation.preview import Preview
from anonymization.evaluation.readers.files import PACKED, check_name, read_files
from anonymization.evaluation.readers.problems import CorpusError
from audit.actor import Actor
from tenants.changes import reloaded

logger = logging.getLogger(__name__)

MAX_UPLOAD_BYTES = 100 * 1024 * 1024
_READ_AT_ONCE_BYTES = 100_000  # so small that waiting for a worker would take longer
_CHARACTERS_PER_WRITE = 200_000

Status = Upload.Status


def upload_files(
    corpus: Corpus,
    actor: Actor,
    files: Sequence[tuple[str, IO[bytes]]],
    language: str = UNKNOWN_LANGUAGE,
) -> Upload:
    size = check_files(files)
    with changing(corpus, actor):
        upload = Upload.objects.create(corpus=corpus, language=language)
        record_on(corpus, actor, "corpus.uploaded", upload=upload.pk, files=len(files), bytes=size)
    with scope(tenant=corpus.tenant):
        stored = [(name, storage.store_file(upload, n, f)) for n, (name, f) in enumerate(files)]
        corpus.uploads.filter(pk=upload.pk, status=Status.RECEIVING).update(
            status=Status.READING, encrypted_files=storage.seal(corpus.pk, stored)
        )
    packed = any(PurePath(name).suffix.lower() in PACKED for name, _ in files)
    if size <= _READ_AT_ONCE_BYTES and not packed:
        read_upload(upload.pk)
    else:
        send(READ_UPLOAD, upload.pk)
    return reloaded(upload)


def check_files(files: Sequence[tuple[str, IO[bytes]]]) -> int:
    """Returns their total size."""
    if not files:
        raise ValidationError({"files": "Choose at least one file."})
    size = 0
    for name, file in files:
        size += file.seek(0, 2)
        file.seek(0)
        try:
            check_name(name)
        except CorpusError as error:
            raise ValidationError({"files": f"{name}: {error}"}) from None
    if size > MAX_UPLOAD_BYTES:
        raise ValidationError({"files": f"One upload may have {MAX_UPLOAD_BYTES >> 20} MB."})
    return size


def preview_of(upload: Upload) -> Preview:
    data = upload.encrypted_preview
    return Preview(**storage.unseal(upload.corpus_id, data)) if data else Preview()


def import_upload(upload: Upload, actor: Actor, types: Mapping[str, str | None]) -> None:
    """`types` changes the suggested type of some labels. None or "" leaves one unscored."""
    corpus = upload.corpus
    with changing(corpus, actor):
        preview = preview_of(reloaded(upload))
        try:
            chosen = preview.types(types)
        except ValueError as error:
            raise ValidationError({"types": str(error)}) from None
        waiting = corpus.uploads.filter(pk=upload.pk, status=Status.PREVIEW)
        if not waiting.update(status=Status.IMPORTED, types=chosen, encrypted_preview=b""):
            raise ValidationError("Only an upload that was read without errors can be imported.")
        if preview.documents > preview.unlabelled:
            advance_revision(corpus)
        record_on(corpus, actor, "corpus.imported", upload=upload.pk, documents=preview.documents)


def discard_upload(upload: Upload, actor: Actor) -> None:
    """An upload that was imported takes its documents out of the corpus."""
    corpus = upload.corpus
    with changing(corpus, actor):
        if reloaded(upload).status == Status.IMPORTED:
            advance_revision(corpus)
        corpus.uploads.filter(pk=upload.pk).update(status=Status.DISCARDED)
        record_on(corpus, actor, "corpus.upload_discarded", upload=upload.pk)
    with scope(tenant=corpus.tenant):
        storage.erase(upload)


def read_upload(upload_id: int) -> None:
    with scopes_disabled():  # to learn whose it is
        upload = Upload.objects.filter(pk=upload_id).select_related("corpus__tenant").first()
    if upload is None:
        return
    with scope(tenant=upload.corpus.tenant):
        ours = leases.claim(Upload.objects.filter(status=Status.READING), upload)
        if ours is None:
            return
        with leases.heartbeat(ours):
            _erase_documents(upload)  # what a stopped worker left
            if (preview := _read(upload, ours)) is None:
                return
            if preview.problems:
                _erase_documents(upload)
        ours.update(
            status=Status.FAILED if preview.problems else Status.PREVIEW,
            encrypted_files=b"",
            encrypted_preview=storage.seal(upload.corpus_id, preview),
        )
        storage.delete_gradually(FileChunk.objects.filter(upload=upload), at_once=2)


def _read(upload: Upload, ours: QuerySet[Any]) -> Preview | None:
    """None once the upload is no longer ours."""
    if upload.attempts > leases.MAX_ATTEMPTS:
        return Preview(problems=["Reading these files stopped a worker several times."])
    preview = Preview()
    try:
        documents = preview.counting(read_files(_files(upload), upload.language))
        for group in storage.in_groups(documents, _CHARACTERS_PER_WRITE):
            rows = [storage.new_row(upload.corpus, document, upload) for document in group]
            with transaction.atomic():
                if not ours.update(documents_read=preview.documents):
                    return None
                StoredDocument.objects.bulk_create(rows)
    except CorpusError as error:
        return Preview(problems=[str(problem) for problem in error.problems])
    except DatabaseError:
        raise  # The lease runs out, and the upload is read again.
    except Exception:
        logger.exception("An upload could not be read")
        return Preview(problems=["The files could not be read. The worker's log says where."])
    return preview


def _files(upload: Upload) -> Iterator[tuple[str, BinaryIO]]:
    stored = storage.unseal(upload.corpus_id, upload.encrypted_files)
    for position, (name, size) in enumerate(stored):
        yield name, storage.open_file(upload, position, size)


def _erase_documents(upload: Upload) -> None:
    storage.delete_gradually(StoredDocument.objects.filter(upload=upload))
