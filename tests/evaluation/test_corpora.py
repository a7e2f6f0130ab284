import io
from datetime import timedelta

import pytest
from django.conf import settings
from django.core.exceptions import PermissionDenied, ValidationError
from django.utils import timezone
from django_scopes import ScopeError, scope

from anonymization.evaluation import corpora, storage, tasks, uploads
from anonymization.evaluation.demo import create_demo_corpus
from anonymization.evaluation.documents import Label
from anonymization.evaluation.models import Corpus, FileChunk, Mistake, Run, StoredDocument, Upload
from anonymization.evaluation.reviewing import suggested_labels
from anonymization.evaluation.runs import start_run
from anonymization.evaluation.storage import open_document
from audit.models import AuditLog
from keystore.cipher import DecryptionError
from tenants.tenancy import delete_tenant
from tests.cast import acting
from tests.evaluation.conftest import DOCUMENTS, fresh, make_corpus, measured, upload
from tests.evaluation.files import docx, json_lines, xlsx


def test_documents_count_only_once_imported_with_the_chosen_types(made, system):
    corpus = corpora.create_corpus(made.tenant, system, "Letters")
    waiting = upload(corpus, system, json_lines(DOCUMENTS))
    assert uploads.preview_of(waiting).labels == {
        "PERSON": 3,
        "CODE_NAME": 2,
        "EMAIL": 1,
        "DATE": 1,
    }
    assert not corpus.documents.exists()
    with pytest.raises(ValidationError, match="There is no label NOPE"):
        uploads.import_upload(waiting, system, {"nope": "PERSON"})

    uploads.import_upload(waiting, system, {"code name": "", "date": "date of birth"})
    labels = open_document(corpus.documents[1]).labels
    assert [(label.type, label.scored) for label in labels] == [
        ("PERSON", True),
        ("CODE_NAME", False),
        ("DATE_OF_BIRTH", True),
    ]
    with pytest.raises(ValidationError):
        uploads.import_upload(waiting, system, {})


def test_a_bad_last_line_leaves_nothing_behind(corpus, system):
    failed = upload(corpus, system, json_lines(DOCUMENTS * 400) + b'{"text": 1}')
    assert uploads.preview_of(failed).problems == [
        "Vask letters.jsonl, line 1201: text: Input should be a valid string."
    ]
    assert failed.documents_read > 0
    assert (StoredDocument.objects.count(), FileChunk.objects.count()) == (len(DOCUMENTS), 0)
    with pytest.raises(ValidationError):
        uploads.import_upload(failed, system, {})


def test_packed_files_are_read_across_their_encrypted_chunks(corpus, system, monkeypatch):
    monkeypatch.setattr(storage, "CHUNK_BYTES", 1000)
    files = {
        "a.xlsx": xlsx([["text", "person"], ["Ask Ada.", "Ada"]]),
        "b.docx": docx(document="<w:t>Ask Jorun.</w:t>"),
    }
    waiting = uploads.upload_files(corpus, system, [(n, io.BytesIO(d)) for n, d in files.items()])
    assert waiting.status == "reading" and FileChunk.objects.count() > 4
    uploads.read_upload(waiting.pk)
    uploads.import_upload(waiting, system, {})
    texts = [open_document(row).text for row in corpus.documents.filter(upload=waiting)]
    assert texts == ["Ask Ada.", "Ask Jorun."]


def test_an_upload_is_read_again_after_its_worker_stopped(corpus, system):
    files = [("a.jsonl", io.BytesIO(json_lines(DOCUMENTS * 300)))]
    waiting = uploads.upload_files(corpus, system, files)
    storage.new_row(corpus, DOCUMENTS[0], waiting).save()
    held = Upload.objects.filter(pk=waiting.pk)
    held.update(attempts=1, heartbeat=timezone.now())
    uploads.read_upload(waiting.pk)
    assert fresh(waiting).status == "reading"

    held.update(heartbeat=timezone.now() - timedelta(minutes=1))
    uploads.read_upload(waiting.pk)
    assert fresh(waiting).status == "preview"
    assert StoredDocument.objects.filter(upload=waiting).count() == 900


def test_what_nobody_imports_is_erased_after_a_day(corpus, system):
    upload(corpus, system, json_lines(DOCUMENTS))
    Upload.objects.update(created_at=timezone.now() - timedelta(hours=25))
    tasks.resume()
    assert (Upload.objects.count(), StoredDocument.objects.count()) == (1, len(DOCUMENTS))


def test_only_reviewed_documents_are_scored(made, system):
    corpus = corpora.create_corpus(made.tenant, system, "Mail")
    for text in b"Ada Lind met Jorun.", b"Unread, by Jorun.":
        uploads.import_upload(upload(corpus, system, text, "a.txt"), system, {})
    with pytest.raises(ValidationError, match="no labelled or reviewed documents"):
        start_run(corpus, made.project, system)

    row = corpus.documents.first()
    suggested = suggested_labels(made.project, open_document(row).text)
    assert suggested == (Label(0, 8, "PERSON"),)
    with pytest.raises(ValidationError, match="ends after the text"):
        corpora.review_document(row, system, [Label(13, 99, "PERSON")])
    corpora.review_document(row, system, [*suggested, Label(13, 18, "PERSON")])
    figures = measured(corpus, made.project, system).figures
    assert (figures.documents, figures.total.leaks[3:]) == (1, (1, 2))


def test_no_text_lies_in_clear_in_rows_files_or_the_trail(corpus, made, system):
    upload(corpus, system, json_lines(DOCUMENTS))
    uploads.upload_files(corpus, system, [("Vask.jsonl", io.BytesIO(json_lines(DOCUMENTS * 300)))])
    corpora.add_documents(corpus, system, DOCUMENTS[:1])
    measured(corpus, made.project, system)
    trail = AuditLog.objects.filter(tenant=made.tenant.slug)
    assert {"corpus.imported", "corpus.documents_added", "evaluation.finished"} < {
        row.action for row in trail
    }

    models = Upload, FileChunk, StoredDocument, Run, Mistake
    tables = [list(rows.values_list()) for rows in [trail, *(model.objects for model in models)]]
    assert all(tables)
    cells = (cell for table in tables for row in table for cell in row)
    stored = [bytes(c) if isinstance(c, bytes | memoryview) else str(c).encode() for c in cells]
    stored += (path.read_bytes() for path in settings.DATA_DIR.rglob("*.msg"))
    for secret in b"uillwort", b"Jorun Vask", b"Vask.jsonl", b"Vask letters":
        assert not any(secret in data for data in stored)


def test_a_document_cannot_be_moved_into_another_corpus(corpus, made, system):
    row = corpus.documents.first()
    row.corpus = corpora.create_corpus(made.tenant, system, "Other")
    with pytest.raises(DecryptionError):
        open_document(row)


def test_deleting_a_corpus_erases_all_its_rows_and_frees_its_name(corpus, made, system):
    measured(corpus, made.project, system)
    start_run(corpus, made.project, system)
    corpora.delete_corpus(corpus, system)
    assert not any(m.objects.exists() for m in (Corpus, Upload, StoredDocument, Run, Mistake))
    make_corpus(made.tenant, system, name=corpus.name)
    with pytest.raises(ValidationError, match="of this name already"):
        corpora.create_corpus(made.tenant, system, f" {corpus.name} ")


def test_a_worker_erases_what_a_request_has_no_time_for(corpus, made, system, monkeypatch):
    monkeypatch.setattr(corpora, "erase", lambda holder: storage.erase(holder, seconds=-1))
    corpora.delete_corpus(corpus, system)
    assert StoredDocument.objects.exists() and not corpora.corpora(made.tenant).exists()
    tasks.resume()
    assert not StoredDocument.objects.exists() and not Corpus.objects.exists()


def test_a_tenant_with_corpora_can_be_deleted(corpus, made, system):
    measured(corpus, made.project, system)
    delete_tenant(made.tenant, system)
    assert not StoredDocument._base_manager.filter(corpus=corpus.pk).exists()


def test_only_the_tenant_s_operators_write(cast):
    corpus = make_corpus(cast.tenant, acting(cast.operator))
    for user in cast.compliance, cast.outsider:
        for change in (
            lambda actor: corpora.create_corpus(cast.tenant, actor, "New"),
            lambda actor: corpora.delete_corpus(corpus, actor),
            lambda actor: corpora.export_corpus(corpus, actor),
            lambda actor: upload(corpus, actor, b"Text", "a.txt"),
            lambda actor: start_run(corpus, cast.project, actor),
        ):
            with pytest.raises(PermissionDenied):
                change(acting(user))
    with pytest.raises(ValidationError, match="a project of this tenant"):
        start_run(corpus, cast.other.project, acting(cast.admin))
    with pytest.raises(ScopeError):
        corpus.documents.count()
    with scope(tenant=cast.other.tenant):
        assert corpus.documents.count() == 0


def test_the_demo_s_corpus_is_marked_and_made_once(made, system):
    corpus = create_demo_corpus(made.tenant, system)
    assert create_demo_corpus(made.tenant, system) == corpus and corpus.is_generated
    assert set(corpus.documents.values_list("language", flat=True)) == {"en", "de", "fr", "it"}
