import sys

import pytest
from celery import current_app
from django.conf import settings
from django.core.exceptions import ValidationError
from django.db.models import F

from anonymization.engine.entity_types import NAMES
from anonymization.engine.recognizers import for_policy
from anonymization.evaluation import batches, corpora, fixes, leases, messages, mistakes, runs
from anonymization.evaluation.generated import generated_documents
from anonymization.evaluation.measurements import baseline_of, latest_measurement
from anonymization.evaluation.models import Batch
from anonymization.policies.editing import save_settings
from anonymization.policies.lists import add_entries
from anonymization.policies.versions import Entry
from anonymization.snapshots import project_snapshot
from audit.models import AuditLog
from benchmarks.rig.processes import Service, wait_until
from tests.evaluation.conftest import POLICY, fresh, make_corpus, measured, work

pytestmark = pytest.mark.usefixtures("idle_queue")


@pytest.fixture
def small_batches(monkeypatch):
    monkeypatch.setattr(runs, "BATCH_DOCUMENTS", 1)


def shown(rows):
    return [(x.value, x.times) for x in mistakes.in_context(mistakes.by_value(rows))]


def outcome(run):
    """All that a run found, without its timing."""
    counts = [row for row in fresh(run).counts if row[2] != "microseconds"]
    return counts, sorted(run.mistakes.values_list("document", "kind", "start", "end"))


def expire_leases():
    Batch.objects.update(heartbeat=F("heartbeat") - leases.LEASE)


def test_a_run_s_figures_and_mistakes(corpus, made, system):
    run = measured(corpus, made.project, system)
    result = run.figures.as_json()
    assert (run.status, run.percent_done) == ("done", 100)
    assert result["leak_rate"] == {"PERSON": 1 / 3, "CODE_NAME": 1.0, "EMAIL_ADDRESS": 0.0}
    assert result["languages"]["de"]["overall_leak_rate"] == 1.0
    assert result["types"]["EMAIL_ADDRESS"]["exact"]["precision"] == 0.5
    assert (run.figures.clean_documents[3:], run.figures.round_trips[3:]) == ((1, 3), (3, 3))
    assert shown(run.mistakes.filter(kind="miss")) == [("quillwort", 2), ("Herr Jorun Vask", 1)]
    assert shown(run.mistakes.filter(kind="false_find")) == [("help@example.org", 1)]


def test_blocked_and_redacted_documents_are_scored_but_not_restored(corpus, made, system):
    save_settings(made.policy, system, {"actions": {"EMAIL_ADDRESS": "block"}})
    figures = measured(corpus, made.project, system).figures
    assert (figures.refused_documents, figures.round_trips.of, figures.total.leaks.count) == (
        2,
        1,
        3,
    )
    save_settings(made.policy, system, {"actions": {"PERSON": "redact"}}, confirmed=True)
    assert measured(corpus, made.project, system).figures.round_trips[3:] == (1, 1)


def test_with_the_tagger_a_higher_threshold_trades_over_masking_for_leaks(make_project, system):
    made = make_project(policy={"thresholds": dict.fromkeys(NAMES, 0.5)})
    corpus = make_corpus(made.tenant, system, list(generated_documents(16)))
    figures = measured(corpus, made.project, system).figures
    *moved, own = figures.curve
    assert (own.leak_rate, own.over_masking) == (
        figures.total.leaks.value,
        figures.over_masking.value,
    )
    assert own._replace(threshold=0.5) in moved
    assert moved[0].leak_rate <= moved[-1].leak_rate
    assert moved[0].over_masking >= moved[-1].over_masking
    assert figures.types["PERSON"].leaks.value < 0.5 and figures.round_trips.value == 1


def test_from_mistakes_to_a_published_fix(corpus, made, system):
    live = measured(corpus, made.project, system)
    assert latest_measurement(made.project) == live
    entries = {fixes.fix_in_draft(mistake, system)[:3] for mistake in live.mistakes.all()}
    assert entries > {("deny", "Jorun Vask", "PERSON"), ("allow", "help@example.org", "")}
    assert project_snapshot(made.project).engine.detect("quillwort") == []

    draft = fixes.run_draft(corpus, made.project, system)
    work()
    draft = fresh(draft)
    assert (baseline_of(draft), latest_measurement(made.project)) == (live, live)
    assert [rows.count() for rows in mistakes.changes(live, draft)] == [3, 0, 1, 0]

    fixes.publish_measured(draft, system)
    assert project_snapshot(made.project).engine.detect("quillwort")[0].type == "CODE_NAME"
    assert latest_measurement(made.project) == draft
    add_entries(made.policy, system, [Entry("allow", "Ford")])
    assert latest_measurement(made.project) is None


@pytest.mark.parametrize("meanwhile", ["draft", "policy"])
def test_only_the_draft_as_measured_is_published(corpus, made, system, meanwhile):
    first, *_, last = measured(corpus, made.project, system).mistakes.order_by("pk")
    fixes.fix_in_draft(first, system)
    draft = fixes.run_draft(corpus, made.project, system)
    if meanwhile == "draft":
        fixes.fix_in_draft(last, system)
    else:
        add_entries(made.policy, system, [Entry("allow", "help@example.org")])
    work()
    assert draft.mistakes.filter(kind="false_find").count() == 1
    with pytest.raises(ValidationError, match="Run the draft, then publish"):
        fixes.publish_measured(fresh(draft), system)


def test_an_entry_that_would_change_nothing_is_refused(corpus, made, system):
    save_settings(made.policy, system, {"actions": {"EMAIL_ADDRESS": "warn"}}, confirmed=True)
    miss = measured(corpus, made.project, system).mistakes.get(type="EMAIL_ADDRESS")
    with pytest.raises(ValidationError, match="action for EMAIL_ADDRESS is warn"):
        fixes.fix_in_draft(miss, system)


def test_runs_compare_only_over_the_same_documents(corpus, made, system):
    first = measured(corpus, made.project, system)
    corpora.delete_document(corpus.documents.last(), system)
    add_entries(made.policy, system, [Entry("allow", "Ford")])
    assert baseline_of(measured(corpus, made.project, system)) is None
    assert fresh(first).is_outdated


def test_a_run_during_which_the_corpus_changed_compares_with_none(corpus, made, system):
    measured(corpus, made.project, system)
    add_entries(made.policy, system, [Entry("allow", "Ford")])
    run = runs.start_run(corpus, made.project, system)
    corpora.review_document(corpus.documents.first(), system, [])
    work()
    assert fresh(run).status == "done" and baseline_of(fresh(run)) is None


def test_a_cancelled_run_stops_and_can_go_on(corpus, made, system, small_batches):
    whole = measured(corpus, made.project, system)
    run = runs.start_run(corpus, made.project, system)
    batches.count_batch(*batches.take_batch())
    under_way = batches.take_batch()
    runs.cancel_run(run, system)
    batches.count_batch(*under_way)
    assert batches.take_batch() is None and fresh(run).figures.documents == 1

    runs.resume_run(run, system)
    work()
    assert outcome(run) == outcome(whole)


def test_a_batch_that_two_workers_measure_counts_once(corpus, made, system, small_batches):
    whole = measured(corpus, made.project, system)
    run = runs.start_run(corpus, made.project, system)
    slow = batches.take_batch()
    assert not batches.is_stalled()
    expire_leases()
    assert batches.is_stalled()
    again = batches.take_batch()
    assert again[0] == slow[0]
    batches.count_batch(*again)
    batches.count_batch(*slow)
    work()
    assert outcome(run) == outcome(whole)


def test_a_batch_that_keeps_killing_its_worker_fails_the_run(corpus, made, system):
    run = runs.start_run(corpus, made.project, system)
    for _ in range(leases.MAX_ATTEMPTS):
        batches.take_batch()
        expire_leases()
    work()
    assert fresh(run).status == "failed" and "stopped a worker" in fresh(run).error


def test_a_failing_recognizer_fails_the_run_without_quoting_text(corpus, made, system, monkeypatch):
    class Broken:
        def scan(self, texts, deadline):
            if "quillwort" in texts[0]:
                raise ValueError(texts[0])
            return [[] for _ in texts]

    monkeypatch.setattr(for_policy, "general_recognizers", lambda policy: [Broken()])
    run = measured(corpus, made.project, system)
    assert run.status == "failed" and latest_measurement(made.project) is None
    assert run.error == f"Document {corpus.documents[0].pk}: Detection failed with ValueError."


def test_tenants_take_turns_however_many_runs_one_has(
    corpus, made, make_project, system, small_batches
):
    other = make_project(policy=POLICY)
    theirs = make_corpus(other.tenant, system)
    ours = [runs.start_run(corpus, made.project, system).pk for _ in range(3)]
    late = runs.start_run(theirs, other.project, system).pk
    taken = [batches.take_batch()[0].run_id for _ in range(6)]
    assert taken == [ours[0], late, ours[1], late, ours[2], late]


def test_a_killed_worker_s_run_ends_with_the_same_result(
    made, system, process_env, tmp_path, monkeypatch
):
    monkeypatch.setattr(runs, "BATCH_DOCUMENTS", 20)
    corpus = make_corpus(made.tenant, system, list(generated_documents(240)))
    whole = measured(corpus, made.project, system)
    current_app.control.purge()  # what the other tests sent with no worker there
    run = runs.start_run(corpus, made.project, system)
    command = [sys.executable, "-m", "celery", "--app", "allonym", "worker", "--concurrency=2"]
    command += ["--without-mingle", "--without-gossip"]
    command += [] if settings.REDIS_URL else ["--pool=threads"]  # as `serve` runs it
    worker = Service(command, tmp_path / "worker.log", env=process_env)

    def is_mid_run():
        left = list(run.batches.values_list("attempts", flat=True))
        return 0 < len(left) < 12 and any(left)

    with worker:
        wait_until(is_mid_run, "the first batch")
        worker.kill()
    assert fresh(run).status == "running" and fresh(run).figures.documents < 240

    expire_leases()
    messages.send(messages.RESUME)  # as beat does
    with worker:
        wait_until(lambda: fresh(run).status == "done", "the run's end")
        worker.kill()
    assert outcome(run) == outcome(whole)
    finished = AuditLog.objects.filter(action="evaluation.finished", resource_id=run.pk)
    assert finished.count() == 1
