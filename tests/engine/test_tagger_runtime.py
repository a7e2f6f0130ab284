import os
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from anonymization.engine.tagger import ModelUnavailable, load_tagger
from anonymization.engine.tagger.files import EMBEDDINGS, VOCABULARY, model_folder
from anonymization.engine.tagger.weights import BUNDLED
from anonymization.engine.tagger.workers import Workers

LONG = "".join(f"On day {day} nobody objected to the figures. " for day in range(20_000))


class Cancelled(Exception):
    pass


def test_a_short_text_overtakes_a_long_one_whose_work_is_then_dropped(monkeypatch):
    tagger = load_tagger()
    started, cancelled = threading.Event(), threading.Event()
    batches = []
    run = tagger._run

    def counted(windows, **options):
        batches.append(len(windows))
        started.set()
        run(windows, **options)

    def check():
        if cancelled.is_set():
            raise Cancelled

    monkeypatch.setattr(tagger, "_run", counted)
    with ThreadPoolExecutor(1) as pool:
        long = pool.submit(tagger.tag, [LONG], check)
        assert started.wait(30)
        assert tagger.tag(["Call Ilse Brandvold."])[0][0][:3] == (5, 19, "PERSON")
        assert not long.done()
        cancelled.set()
        with pytest.raises(Cancelled):
            long.result()
    before = len(batches)
    tagger._workers.submit(lambda: None, job_size=2 * len(LONG)).result()
    assert len(batches) <= before + tagger._workers.count


def test_workers_take_the_shortest_job_first():
    workers, gate, order = Workers(1), threading.Event(), []
    workers.submit(gate.wait, job_size=0)
    futures = [workers.submit(lambda size=size: order.append(size), size) for size in (90, 5, 40)]
    gate.set()
    for future in futures:
        future.result()
    assert order == [5, 40, 90]


def test_jobs_of_about_one_size_keep_their_order():
    workers, gate, order = Workers(1), threading.Event(), []
    workers.submit(gate.wait, job_size=0)
    futures = [workers.submit(lambda size=size: order.append(size), size) for size in (91, 90)]
    gate.set()
    for future in futures:
        future.result()
    assert order == [91, 90]


def test_a_short_text_gets_the_same_tags_on_a_busy_tagger(monkeypatch):
    tagger, texts = load_tagger(), ["Call Ilse Brandvold of Norvik Shipping in Bergen. " * 8]
    idle = tagger.tag(texts)
    monkeypatch.setattr(tagger, "_callers", {0})
    monkeypatch.setattr(tagger, "_idle_session", None)
    assert tagger.tag(texts) == idle != [[]]


def test_a_failure_in_the_network_reaches_the_caller(monkeypatch):
    tagger = load_tagger()
    monkeypatch.setattr(tagger, "_run", lambda windows, **options: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        tagger.tag(["Call Ilse Brandvold."])


def test_threads_get_their_own_results():
    texts = [f"{'Well. ' * count}Call Ilse Brandvold." for count in range(24)]
    with ThreadPoolExecutor(8) as pool:
        results = list(pool.map(lambda text: load_tagger().tag([text])[0], texts))
    assert [tags[-1].start for tags in results] == [text.index("Ilse") for text in texts]


def test_self_test_fails_when_nothing_is_found(monkeypatch):
    tagger = load_tagger()
    monkeypatch.setattr(tagger, "_operating_points", np.full(3, 1 - 1e-7, np.float32))
    with pytest.raises(RuntimeError, match="self-test"):
        tagger.self_test()


def test_damaged_embeddings_are_refused(tmp_path, monkeypatch):
    intact = model_folder()
    (tmp_path / VOCABULARY).symlink_to(intact / VOCABULARY)
    with (tmp_path / EMBEDDINGS).open("wb") as zeros:
        zeros.truncate((intact / EMBEDDINGS).stat().st_size)
    monkeypatch.setenv("ALLONYM_MODEL_DIR", str(tmp_path))
    with pytest.raises(ModelUnavailable, match="intact"):
        model_folder()


def test_an_empty_model_folder_is_named_and_left_alone(tmp_path, monkeypatch):
    monkeypatch.setenv("ALLONYM_MODEL_DIR", str(tmp_path))
    with pytest.raises(ModelUnavailable, match="ALLONYM_MODEL_DIR"):
        model_folder()
    assert not list(tmp_path.iterdir())


def run_offline(code, tmp_path, **settings):
    environment = {
        key: value
        for key, value in os.environ.items()
        if key not in ("ALLONYM_MODEL_DIR", "ORT_DISABLE_TELEMETRY")
    }
    environment |= {"HF_HUB_OFFLINE": "1", "HF_HUB_CACHE": str(tmp_path / "hub")}
    environment |= {"XDG_CACHE_HOME": str(tmp_path / "cache"), **settings}
    code = f"import sys; from anonymization.engine.tagger import *; {code}"
    return subprocess.run(
        [sys.executable, "-c", code], env=environment, capture_output=True, text=True
    )


def test_runs_from_a_folder_without_hub_torch_django_or_telemetry(tmp_path):
    result = run_offline(
        "load_tagger().self_test(); print({'huggingface_hub', 'torch', 'django'} & {*sys.modules})",
        tmp_path,
        ALLONYM_MODEL_DIR=str(model_folder()),
    )
    assert result.stdout == "set()\n", result.stderr
    assert not (tmp_path / "cache").exists(), "onnxruntime's telemetry keeps its device id here"


def test_says_what_to_do_when_the_hub_is_out_of_reach(tmp_path):
    result = run_offline("load_tagger()", tmp_path)
    assert "set ALLONYM_MODEL_DIR" in result.stderr
    assert not [path for path in (tmp_path / "cache").rglob("*") if path.is_file()]


def test_weights_stay_small():
    assert BUNDLED.stat().st_size < 25_000_000
