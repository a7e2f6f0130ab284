"""Corpora, the uploads that fill them, and their documents."""

from dataclasses import asdict
from functools import cached_property
from typing import Any

from django.core.handlers.asgi import ASGIRequest
from django.db.models import QuerySet
from django.http import StreamingHttpResponse
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.decorators import action
from rest_framework.mixins import ListModelMixin, RetrieveModelMixin
from rest_framework.parsers import MultiPartParser
from rest_framework.request import Request
from rest_framework.response import Response

from allonym.api.base import JsonParser, Row, Strict, TenantView
from allonym.console.scoping import keep_scope
from anonymization.evaluation import corpora, uploads
from anonymization.evaluation.documents import UNKNOWN_LANGUAGE, Document, Label
from anonymization.evaluation.labels import label_name
from anonymization.evaluation.models import Corpus, StoredDocument, Upload
from anonymization.evaluation.readers.languages import language_code
from anonymization.evaluation.reviewing import suggested_labels, usual_project
from anonymization.evaluation.storage import open_document
from tenants.access import Permission
from tenants.changes import reloaded
from tenants.models import Project


class LanguageField(serializers.CharField):
    def to_internal_value(self, data: Any) -> str:
        try:
            return language_code(super().to_internal_value(data)[:100])
        except ValueError as error:
            raise serializers.ValidationError(str(error)) from None


class CorpusSerializer(Row):
    documents = serializers.SerializerMethodField(help_text="How many there are of each status.")

    class Meta:
        model = Corpus
        fields = ["id", "name", "is_generated", "revision", "documents", "created_at"]

    def get_documents(self, corpus: Corpus) -> dict[str, int]:
        return corpora.document_counts(corpus)


class Corpora(ListModelMixin, RetrieveModelMixin, TenantView):
    tag = "Corpora"
    serializer_class = CorpusSerializer

    def get_queryset(self) -> QuerySet[Corpus]:
        return corpora.corpora(self.tenant)

    def create(self, request: Request, **path: str) -> Response:
        return self.show(corpora.create_corpus(self.tenant, self.actor, self.read()["name"]), 201)

    def partial_update(self, request: Request, **path: str) -> Response:
        corpus = self.get_object()
        corpora.rename_corpus(corpus, self.actor, self.read().get("name", corpus.name))
        return self.show(corpus)

    def destroy(self, request: Request, **path: str) -> Response:
        """Erases the corpus, its documents and the runs over it."""
        corpora.delete_corpus(self.get_object(), self.actor)
        return Response(status=204)

    @extend_schema(responses={(200, "application/jsonl"): OpenApiTypes.STR})
    @action(detail=True)
    def export(self, request: Request, **path: str) -> StreamingHttpResponse:
        """The documents as JSON Lines, which can be imported again."""
        lines = corpora.export_corpus(self.get_object(), self.actor)
        response = StreamingHttpResponse(lines, content_type="application/jsonl")
        keep_scope(response, self.tenant, asgi=isinstance(request._request, ASGIRequest))
        return response


class CorpusPart(ListModelMixin, RetrieveModelMixin, TenantView):
    tag = "Corpora"
    to_read = Permission.READ_CONFIDENTIAL

    @cached_property
    def corpus(self) -> Corpus:
        return corpora.corpora(self.tenant).get(pk=self.kwargs["corpus"])


class UploadSerializer(Row):
    preview = serializers.SerializerMethodField(
        help_text="Once read: counts, each label's examples, notes, and the problems if it failed."
    )
    types = serializers.SerializerMethodField(
        help_text="Each label's type, as suggested until it is imported. Null is not scored."
    )

    class Meta:
        model = Upload
        fields = ["id", "status", "documents_read", "preview", "types", "created_at"]

    def get_preview(self, upload: Upload) -> dict[str, Any] | None:
        return asdict(uploads.preview_of(upload)) if upload.encrypted_preview else None

    def get_types(self, upload: Upload) -> dict[str, str | None]:
        return upload.types or uploads.preview_of(upload).types({})


class FilesSerializer(Strict):
    files = serializers.ListField(child=serializers.FileField(allow_empty_file=True))
    language = LanguageField(default=UNKNOWN_LANGUAGE, help_text="For documents that name none.")


class TypesSerializer(Strict):
    types = serializers.DictField(
        child=serializers.CharField(allow_null=True),
        default=dict,
        help_text="Changes to the suggested types, by label.",
    )


class Uploads(CorpusPart):
    serializer_class = UploadSerializer
    parser_classes = [JsonParser, MultiPartParser]

    def get_queryset(self) -> QuerySet[Upload]:
        return self.corpus.uploads.exclude(status=Upload.Status.DISCARDED)

    @extend_schema(
        request={"multipart/form-data": FilesSerializer}, responses={202: UploadSerializer}
    )
    def create(self, request: Request, **path: str) -> Response:
        """Ask for the upload until its status is `preview` or `failed`, then import it."""
        corpus, body = self.corpus, self.read(FilesSerializer)
        files = [(file.name, file) for file in body["files"]]
        return self.show(uploads.upload_files(corpus, self.actor, files, body["language"]), 202)

    @extend_schema(request={"application/json": TypesSerializer}, responses=UploadSerializer)
    @action(["post"], detail=True, url_path="import")
    def import_upload(self, request: Request, **path: str) -> Response:
        """Adds all of the upload's documents to the corpus at once."""
        upload = self.get_object()
        uploads.import_upload(upload, self.actor, self.read(TypesSerializer)["types"])
        return self.show(reloaded(upload))

    def destroy(self, request: Request, **path: str) -> Response:
        """Erases the upload, and its documents if it was imported."""
        uploads.discard_upload(self.get_object(), self.actor)
        return Response(status=204)


class LabelSerializer(Strict):
    start = serializers.IntegerField(help_text="In code points.")
    end = serializers.IntegerField()
    type = serializers.CharField(max_length=40)
    must_mask = serializers.BooleanField(default=True)
    scored = serializers.BooleanField(default=True)


class LabelsSerializer(Strict):
    spans = LabelSerializer(many=True)
    language = LanguageField(default="")


class NewDocumentSerializer(Strict):
    name = serializers.CharField(default="", max_length=300)
    language = LanguageField(default=UNKNOWN_LANGUAGE)
    text = serializers.CharField(trim_whitespace=False)
    spans = LabelSerializer(
        many=True, required=False, allow_null=True, help_text="With none, it waits for review."
    )


class DocumentSerializer(NewDocumentSerializer):
    id = serializers.IntegerField()
    status = serializers.ChoiceField(StoredDocument.Status.choices)

    def to_representation(self, row: StoredDocument) -> dict[str, Any]:
        name, language, text, labels = open_document(row)
        spans = None if labels is None else [label._asdict() for label in labels]
        shown = {"name": name, "language": language, "text": text, "spans": spans}
        return {"id": row.pk, "status": row.status, **shown}


class DocumentRowSerializer(Row):
    class Meta:
        model = StoredDocument
        fields = ["id", "status", "language", "characters", "upload"]


class StatusSerializer(serializers.Serializer[Any]):
    status = serializers.ChoiceField(StoredDocument.Status.choices, required=False)


class SuggestingSerializer(Strict):
    project = serializers.SlugField(required=False, help_text="By default the one last run in.")


class Documents(CorpusPart):
    def get_serializer_class(self) -> type[serializers.BaseSerializer[Any]]:
        return DocumentRowSerializer if self.action == "list" else DocumentSerializer

    def get_queryset(self) -> QuerySet[StoredDocument]:
        if self.action != "list":
            return self.corpus.documents
        return self.corpus.documents.filter(**self.read_query(StatusSerializer)).defer("encrypted")

    @extend_schema(parameters=[StatusSerializer])
    def list(self, request: Request, *args: Any, **path: str) -> Response:
        """Without their texts."""
        return super().list(request)

    @extend_schema(request=NewDocumentSerializer, responses={201: DocumentSerializer})
    def create(self, request: Request, **path: str) -> Response:
        corpus, body = self.corpus, self.read(NewDocumentSerializer)
        labels = None if body.get("spans") is None else _labels(body["spans"])
        document = Document(body["name"], body["language"], body["text"], labels)
        return self.show(corpora.add_documents(corpus, self.actor, [document])[0], 201)

    @extend_schema(request=LabelsSerializer, responses=DocumentSerializer)
    @action(["put"], detail=True)
    def labels(self, request: Request, **path: str) -> Response:
        """Replaces the document's labels. From then on it is scored."""
        row, body = self.get_object(), self.read(LabelsSerializer)
        corpora.review_document(row, self.actor, _labels(body["spans"]), body["language"])
        return self.show(reloaded(row))

    @extend_schema(parameters=[SuggestingSerializer], responses=LabelsSerializer)
    @action(detail=True)
    def suggestions(self, request: Request, **path: str) -> Response:
        """What a project's live policy finds in the document, to correct and send back."""
        document = open_document(self.get_object())
        slug = self.read_query(SuggestingSerializer).get("project")
        if not (project := Project.objects.get(slug=slug) if slug else usual_project(self.corpus)):
            raise Project.DoesNotExist
        spans = [label._asdict() for label in suggested_labels(project, document.text)]
        return Response({"spans": spans, "language": document.language})

    def destroy(self, request: Request, **path: str) -> Response:
        corpora.delete_document(self.get_object(), self.actor)
        return Response(status=204)


def _labels(spans: Any) -> tuple[Label, ...]:
    return tuple(sorted({Label(**span | {"type": label_name(span["type"])}) for span in spans}))
