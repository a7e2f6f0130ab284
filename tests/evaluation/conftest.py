import io

import pytest
from django_scopes import scope, scopes_disabled

from anonymization.evaluation import batches, corpora, runs, uploads
from anonymization.evaluation.documents import Document, Label
from anonymization.evaluation.models import Run
from tests.evaluation.files import json_lines

# With no names in the preset, results do not depend on the tagger's weights.
POLICY = {"preset": "code", "deny": [{"value": "Ada Lind", "type": "PERSON"}]}


def document(marked, language="en"):
    """A document from a text whose labels are written as {TYPE:value}."""
    text, labels = "", []
    for piece in marked.split("}"):
        plain, _, label = piece.partition("{")
        entity_type, _, value = label.partition(":")
        text += plain + value
        labels += [Label(len(text) - len(value), len(text), entity_type)] if label else []
    return Document("", language, text, tuple(labels))


DOCUMENTS = [
    document("Ask {PERSON:Ada Lind} about {CODE_NAME:quillwort}, at {EMAIL:ada@example.org}."),
    document("{PERSON:Herr Jorun Vask} leitet {CODE_NAME:Quillwort} ab {DATE:Mai}.", "de"),
    document("Questions go to help@example.org or to {PERSON:Ada Lind}."),
]


def upload(corpus, actor, data, name="Vask letters.jsonl"):
    made = uploads.upload_files(corpus, actor, [(name, io.BytesIO(data))])
    uploads.read_upload(made.pk)
    return fresh(made)


def make_corpus(tenant, actor, documents=DOCUMENTS, name="Letters"):
    corpus = corpora.create_corpus(tenant, actor, name)
    uploads.import_upload(upload(corpus, actor, json_lines(documents)), actor, {})
    return fresh(corpus)


def fresh(row):
    return type(row)._base_manager.get(pk=row.pk)


def work():
    """What a worker does, in this thread."""
    while claimed := batches.take_batch():
        batches.count_batch(*claimed)


def measured(corpus, project, actor):
    run = runs.start_run(corpus, project, actor)
    work()
    return fresh(run)


@pytest.fixture
def made(make_project):
    made = make_project(policy=POLICY)
    with scope(tenant=made.tenant):
        yield made


@pytest.fixture
def corpus(made, system):
    return make_corpus(made.tenant, system)


@pytest.fixture
def idle_queue(database):
    with scopes_disabled():
        Run.objects.filter(status="running").update(status="cancelled")
