"""Changes to corpora and their documents. An audit row gives ids and counts, never text."""

import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager

import orjson
from django.core.exceptions import ValidationError
from django.db import transaction
from django.db.models import Count, F, QuerySet
from django_scopes import scope

from anonymization.evaluation.documents import MAX_CHARACTERS, Document, Label
from anonymization.evaluation.labels import TYPE_NAME, TYPE_NAME_RULE
from anonymization.evaluation.models import (
    Corpus,
    Run,
    StoredDocument,
    Upload,
)
from anonymization.evaluation.readers.json_lines import document_as_json
from anonymization.evaluation.storage import erase, new_row, open_document, seal
from audit.actor import Actor
from audit.record import record
from tenants.access import Permission, require
from tenants.changes import reloaded, validate
from tenants.models import Tenant


def corpora(tenant: Tenant) -> QuerySet[Corpus]:
    return Corpus.objects.filter(tenant=tenant, is_deleted=False)


def document_counts(corpus: Corpus) -> dict[str, int]:
    counts = corpus.documents.order_by().values_list("status").annotate(Count("id"))
    return dict.fromkeys(StoredDocument.Status.values, 0) | dict(counts)


@contextmanager
def changing(corpus: Corpus, actor: Actor) -> Iterator[None]:
    """One change to a corpus at a time. Unlike a change of configuration, it reloads nothing."""
    require(actor, corpus.tenant, Permission.CONFIGURE)
    with transaction.atomic(), scope(tenant=corpus.tenant):
        if not corpora(corpus.tenant).filter(pk=corpus.pk).select_for_update(no_key=True):
            raise ValidationError("This corpus no longer exists.")
        yield


def record_on(corpus: Corpus, actor: Actor, action: str, **details: object) -> None:
    tenant = corpus.tenant.slug
    record(
        actor, action, tenant=tenant, resource_type="corpus", resource_id=corpus.pk, details=details
    )


def advance_revision(corpus: Corpus) -> None:
    Corpus.objects.filter(pk=corpus.pk).update(revision=F("revision") + 1)


def create_corpus(tenant: Tenant, actor: Actor, name: str, *, is_generated: bool = False) -> Corpus:
    require(actor, tenant, Permission.CONFIGURE)
    with transaction.atomic(), scope(tenant=tenant):
        corpus = Corpus(tenant=tenant, name=name.strip(), is_generated=is_generated)
        _check_name(corpus)
        corpus.save()
        record_on(corpus, actor, "corpus.created", generated=is_generated)
    return corpus


def rename_corpus(corpus: Corpus, actor: Actor, name: str) -> None:
    with changing(corpus, actor):
        corpus.name = name.strip()
        _check_name(corpus)
        corpus.save(update_fields=["name"])
        record_on(corpus, actor, "corpus.renamed")


def delete_corpus(corpus: Corpus, actor: Actor) -> None:
    """Erases its documents, and the runs over them."""
    with changing(corpus, actor):
        record_on(corpus, actor, "corpus.deleted", documents=corpus.documents.count())
        corpus.runs.filter(status=Run.Status.RUNNING).update(status=Run.Status.CANCELLED)
        corpus.uploads.update(status=Upload.Status.DISCARDED)
        Corpus.objects.filter(pk=corpus.pk).update(is_deleted=True)
    with scope(tenant=corpus.tenant):
        erase(corpus)


def add_documents(
    corpus: Corpus, actor: Actor, documents: Sequence[Document]
) -> list[StoredDocument]:
    """Documents with labels count as reviewed, and the labels are in our types already."""
    with changing(corpus, actor):
        for document in documents:
            _check(document)
        rows = StoredDocument.objects.bulk_create(new_row(corpus, each) for each in documents)
        if any(document.labels is not None for document in documents):
            advance_revision(corpus)
        record_on(corpus, actor, "corpus.documents_added", documents=[row.pk for row in rows])
    return rows


def review_document(
    row: StoredDocument, actor: Actor, labels: Iterable[Label], language: str = ""
) -> None:
    """Replaces its labels. From now on the document is scored."""
    corpus = row.corpus
    with changing(corpus, actor):
        row = reloaded(row)
        before, labels = open_document(row), tuple(sorted(set(labels)))
        after = before._replace(labels=labels, language=language or before.language)
        if after == before:
            return
        _check(after)
        if row.status == StoredDocument.Status.UNREVIEWED:
            row.status = StoredDocument.Status.REVIEWED
        row.language, row.has_file_labels = after.language, False
        row.encrypted = seal(corpus.pk, after)
        row.save()
        advance_revision(corpus)
        record_on(corpus, actor, "corpus.document_reviewed", document=row.pk, labels=len(labels))


def delete_document(row: StoredDocument, actor: Actor) -> None:
    corpus = row.corpus
    with changing(corpus, actor):
        row = reloaded(row)
        if row.status != StoredDocument.Status.UNREVIEWED:
            advance_revision(corpus)
        record_on(corpus, actor, "corpus.document_deleted", document=row.pk)
        row.delete()


def export_corpus(corpus: Corpus, actor: Actor) -> Iterator[bytes]:
    """JSON Lines that can be imported again. The export is audited before its first byte."""
    require(actor, corpus.tenant, Permission.READ_CONFIDENTIAL)
    with scope(tenant=corpus.tenant):
        rows = corpus.documents.select_related("upload").defer("upload__encrypted_preview")
        record_on(corpus, actor, "corpus.exported", documents=rows.count())

    def lines(after: int = 0) -> Iterator[bytes]:
        while page := list(rows.filter(pk__gt=after)[:50]):
            for row in page:
                yield orjson.dumps(document_as_json(open_document(row))) + b"\n"
            after = page[-1].pk

    return lines()


def _check_name(corpus: Corpus) -> None:
    validate(corpus, ["name"])
    Tenant.objects.select_for_update(no_key=True).get(pk=corpus.tenant_id)
    if corpora(corpus.tenant).filter(name=corpus.name).exclude(pk=corpus.pk).exists():
        raise ValidationError({"name": "There is a corpus of this name already."})


def _check(document: Document) -> None:
    text = document.text
    if not text.strip() or len(text) > MAX_CHARACTERS:
        raise ValidationError({"text": f"Give a text of up to {MAX_CHARACTERS:,} characters."})
    if re.search("[\ud800-\udfff]", text + document.name):
        raise ValidationError({"text": "This holds a character that is not text."})
    try:
        document.check_labels()
    except ValueError as error:
        raise ValidationError({"spans": str(error)}) from None
    if not all(TYPE_NAME.fullmatch(x.type) for x in document.labels or () if x.scored):
        raise ValidationError({"spans": TYPE_NAME_RULE})
