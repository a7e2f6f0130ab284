import io

import pytest
from django.contrib.messages import get_messages
from django_scopes import scope

from allonym.console.pages import url
from anonymization.evaluation import fixes
from anonymization.evaluation.demo import create_demo_corpus
from anonymization.evaluation.models import Corpus, StoredDocument
from anonymization.evaluation.storage import open_document
from anonymization.policies.lists import add_entries
from anonymization.policies.versions import Entry
from tests.console.visiting import errors, post_json, visitor
from tests.evaluation.conftest import POLICY, make_corpus, measured


@pytest.fixture
def cast(make_cast):
    cast = make_cast(policy=POLICY)
    with scope(tenant=cast.tenant):
        yield cast


def test_the_project_s_page_shows_the_live_version_s_own_measurement(cast, system):
    def shown():
        return visitor(cast.compliance).get(url("tenants_project_change", cast.project.pk)).text

    assert "has not been measured" in shown()
    measured(make_corpus(cast.tenant, system), cast.project, system)
    measured(create_demo_corpus(cast.tenant, system), cast.project, system)
    assert "3 of 6 mentions in Letters" in shown()
    add_entries(cast.made.policy, system, [Entry("allow", "Ford")])
    assert "has not been measured" in shown()


def test_the_playground_s_text_becomes_a_reviewed_document(cast):
    client, body = visitor(cast.operator), {"corpus": "Playground", "text": "Ask Ada."}
    span = {"start": 4, "end": 7, "type": "PERSON", "score": 0.9}
    refused = post_json(client, url("corpus_save_text"), **body, spans=[span | {"end": 9}])
    assert refused.status_code == 400 and not Corpus.objects.exists()
    for _ in range(2):
        saved = post_json(client, url("corpus_save_text"), **body, spans=[span])
    assert "Ask Ada." in client.get(saved.json()["url"]).text
    assert Corpus.objects.get().scored_documents.count() == 2
    assert open_document(StoredDocument.objects.last()).labels == ((4, 7, "PERSON", True, True),)


def test_a_file_of_another_format_makes_no_corpus(cast):
    file = io.BytesIO(b"x")
    file.name = "letters.doc"
    form = {"name": "Letters", "files": file, "language": "und"}
    answer = visitor(cast.operator).post(url("corpus_add"), form)
    assert "must end in one of" in errors(answer)["files"] and not Corpus.objects.exists()


def test_entries_can_be_taken_out_of_the_draft(cast, system):
    run = measured(make_corpus(cast.tenant, system), cast.project, system)
    for mistake in run.mistakes.filter(type__in=["PERSON", "EMAIL_ADDRESS"]).order_by("type"):
        fixes.fix_in_draft(mistake, system)
    client, first = visitor(cast.operator), fixes.Draft(run).version.pk
    assert "help@example.org" in client.get(url("run_draft_entries", run.pk)).text
    for _ in range(2):
        answer = client.post(url("run_draft_remove", run.pk, first, 0))
    assert "changed meanwhile" in str(list(get_messages(answer.wsgi_request))[-1])
    assert [entry.value for entry in fixes.Draft(run).entries] == ["Jorun Vask"]
    client.post(url("run_draft_discard", run.pk))
    assert fixes.Draft(run).version is None


def test_a_project_with_no_name_is_shown_by_its_slug(make_cast, system):
    cast = make_cast(policy=POLICY, slug="nameless", name="")
    with scope(tenant=cast.tenant):
        corpus = make_corpus(cast.tenant, system)
        measured(corpus, cast.project, system)
        run = measured(corpus, cast.project, system)
        fixes.fix_in_draft(run.mistakes.first(), system)
    shown = {
        "/admin/corpora/": ">nameless</a>",
        f"/admin/corpora/{corpus.pk}/": ">nameless</option>",
        "/admin/evaluations/": "<td>nameless</td>",
        f"/admin/evaluations/{run.pk}/": "Letters in nameless",
        f"/admin/evaluations/{run.pk}/draft/": "within a second in nameless.",
    }
    client = visitor(cast.operator)
    assert [page for page, text in shown.items() if text not in client.get(page).text] == []
