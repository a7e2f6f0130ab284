"""Corpora and the runs over them. Only the encrypted columns hold text or file names."""

from functools import cached_property
from typing import TYPE_CHECKING, ClassVar

from django.db import models
from django.utils import timezone
from django_scopes import ScopedManager

from anonymization.evaluation.figures import Figures, figures
from anonymization.evaluation.tally import Tally
from anonymization.models import PolicyVersion
from tenants.models import Project, Tenant

if TYPE_CHECKING:
    from django.db.models.fields.related_descriptors import RelatedManager

NO_REVISION = 0  # a corpus with anything to score is past it


class Corpus(models.Model):  # type: ignore[django-manager-missing]
    tenant = models.ForeignKey(Tenant, models.CASCADE, related_name="+")
    name = models.CharField(max_length=100)
    is_generated = models.BooleanField(default=False, editable=False)
    # Rises whenever the scored documents change: runs compare only on the same revision.
    revision = models.PositiveIntegerField(default=0, editable=False)
    # Set at once, while the rows of a large corpus go in many short transactions.
    is_deleted = models.BooleanField(default=False, editable=False)
    created_at = models.DateTimeField(default=timezone.now, editable=False)

    objects: ClassVar[models.Manager["Corpus"]] = ScopedManager(tenant="tenant")
    uploads: "RelatedManager[Upload]"
    runs: "RelatedManager[Run]"

    class Meta:
        verbose_name_plural = "corpora"
        ordering = ["name"]
        constraints = [
            models.UniqueConstraint(
                fields=["tenant", "name"],
                condition=models.Q(is_deleted=False),
                name="one_corpus_name",
            )
        ]

    def __str__(self) -> str:
        return self.name

    @property
    def documents(self) -> models.QuerySet["StoredDocument"]:
        """Without those of uploads that have not been imported."""
        imported = models.Q(upload=None) | models.Q(upload__status=Upload.Status.IMPORTED)
        return StoredDocument.objects.filter(imported, corpus=self)

    @property
    def scored_documents(self) -> models.QuerySet["StoredDocument"]:
        return self.documents.exclude(status=StoredDocument.Status.UNREVIEWED)


class Leased(models.Model):
    """Work that one worker holds for as long as its heartbeat goes on."""

    attempts = models.PositiveSmallIntegerField(default=0)
    heartbeat = models.DateTimeField(null=True, blank=True)

    class Meta:
        abstract = True


class Upload(Leased):
    """Files on their way into a corpus. Their documents count from the moment it is imported."""

    class Status(models.TextChoices):
        RECEIVING = "receiving"
        READING = "reading"
        PREVIEW = "preview"
        FAILED = "failed"
        IMPORTED = "imported"
        DISCARDED = "discarded"

    corpus = models.ForeignKey(Corpus, models.CASCADE, related_name="uploads")
    status = models.CharField(max_length=10, choices=Status, default=Status.RECEIVING)
    language = models.CharField(max_length=3)  # for documents that name none
    encrypted_files = models.BinaryField(default=b"")  # names and sizes, until they are read
    encrypted_preview = models.BinaryField(default=b"")
    types = models.JSONField(default=dict)  # the files' labels as our types; null is not scored
    documents_read = models.PositiveIntegerField(default=0)
    created_at = models.DateTimeField(default=timezone.now)

    objects: ClassVar[models.Manager["Upload"]] = ScopedManager(tenant="corpus__tenant")

    class Meta:
        ordering = ["-id"]

    def __str__(self) -> str:
        return f"upload {self.pk}"


class FileChunk(models.Model):
    """A piece of an uploaded file, kept until a worker has read it."""

    upload = models.ForeignKey(Upload, models.CASCADE, related_name="+", db_index=False)
    file = models.PositiveIntegerField()
    number = models.PositiveIntegerField()
    encrypted = models.BinaryField()

    objects: ClassVar[models.Manager["FileChunk"]] = ScopedManager(tenant="upload__corpus__tenant")

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["upload", "file", "number"], name="one_file_chunk")
        ]

    def __str__(self) -> str:
        return f"chunk {self.pk}"


class StoredDocument(models.Model):
    """Its text never changes, so the offsets of earlier runs stay true."""

    class Status(models.TextChoices):
        LABELLED = "labelled", "Labelled in its file"
        UNREVIEWED = "unreviewed", "To review"
        REVIEWED = "reviewed", "Reviewed"

    corpus = models.ForeignKey(Corpus, models.CASCADE, related_name="+", db_index=False)
    upload = models.ForeignKey(Upload, models.CASCADE, null=True, blank=True, related_name="+")
    status = models.CharField(max_length=10, choices=Status)
    language = models.CharField(max_length=3)
    characters = models.PositiveIntegerField()
    has_file_labels = models.BooleanField(default=False)  # which the upload's types translate
    encrypted = models.BinaryField()

    objects: ClassVar[models.Manager["StoredDocument"]] = ScopedManager(tenant="corpus__tenant")

    class Meta:
        ordering = ["id"]
        indexes = [
            # Counting and planning read this index alone, not the texts beside it.
            models.Index(
                fields=["corpus", "id", "status", "upload", "characters"], name="corpus_documents"
            )
        ]

    def __str__(self) -> str:
        return f"document {self.pk}"


class Run(models.Model):  # type: ignore[django-manager-missing]
    class Status(models.TextChoices):
        RUNNING = "running"
        DONE = "done"
        CANCELLED = "cancelled"
        FAILED = "failed"

    corpus = models.ForeignKey(Corpus, models.CASCADE, related_name="runs")
    project = models.ForeignKey(Project, models.CASCADE, related_name="+")
    version = models.ForeignKey(PolicyVersion, models.CASCADE, related_name="+")
    revision = models.PositiveIntegerField()  # the corpus's; NO_REVISION if it moved mid-run
    status = models.CharField(max_length=10, choices=Status, default=Status.RUNNING, db_index=True)
    error = models.CharField(max_length=300, blank=True)
    documents = models.PositiveIntegerField()
    characters = models.PositiveBigIntegerField()
    characters_done = models.PositiveBigIntegerField(default=0)
    counts = models.JSONField(default=list)  # a tally's rows
    started_by = models.CharField(max_length=200)
    started_at = models.DateTimeField(default=timezone.now)
    served_at = models.DateTimeField(null=True, blank=True)  # when a worker last took a batch
    finished_at = models.DateTimeField(null=True, blank=True)

    objects: ClassVar[models.Manager["Run"]] = ScopedManager(tenant="corpus__tenant")
    batches: "RelatedManager[Batch]"
    mistakes: "RelatedManager[Mistake]"

    class Meta:
        ordering = ["-id"]

    def __str__(self) -> str:
        return f"Run {self.pk}"

    @cached_property
    def figures(self) -> Figures:
        return figures(Tally.from_rows(self.counts))

    @property
    def percent_done(self) -> int:
        return 100 * self.characters_done // max(self.characters, 1)

    @property
    def is_outdated(self) -> bool:
        return self.revision != self.corpus.revision


class Batch(Leased):
    """Documents that a run has yet to count. The transaction that counts them deletes the row."""

    run = models.ForeignKey(Run, models.CASCADE, related_name="batches")
    first_document = models.PositiveBigIntegerField()
    last_document = models.PositiveBigIntegerField()
    characters = models.PositiveIntegerField()

    objects: ClassVar[models.Manager["Batch"]] = ScopedManager(tenant="run__corpus__tenant")

    class Meta:
        ordering = ["id"]

    def __str__(self) -> str:
        return f"batch {self.pk}"


class Mistake(models.Model):
    class Kind(models.TextChoices):
        MISS = "miss", "Misses"
        FALSE_FIND = "false_find", "False finds"

    run = models.ForeignKey(Run, models.CASCADE, related_name="mistakes", db_index=False)
    document = models.ForeignKey(StoredDocument, models.CASCADE, related_name="+", db_index=False)
    kind = models.CharField(max_length=10, choices=Kind)
    start = models.PositiveIntegerField()
    end = models.PositiveIntegerField()
    type = models.CharField(max_length=40)
    recognizer = models.CharField(max_length=100, blank=True)
    digest = models.CharField(max_length=24)  # a keyed hash, to group equal values unread

    objects: ClassVar[models.Manager["Mistake"]] = ScopedManager(tenant="run__corpus__tenant")

    class Meta:
        indexes = [
            models.Index(fields=["run", "kind", "digest"], name="mistakes_by_value"),
            models.Index(fields=["document", "run", "start"], name="mistakes_by_place"),
        ]

    def __str__(self) -> str:
        return f"mistake {self.pk}"
