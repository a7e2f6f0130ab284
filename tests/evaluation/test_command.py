import io
import json
import subprocess
import sys

import pytest
from django.core.management import CommandError, call_command

from anonymization.policies.drafts import add_to_draft
from anonymization.policies.versions import Entry
from tests.evaluation.conftest import DOCUMENTS, measured
from tests.evaluation.files import json_lines


@pytest.fixture
def file(tmp_path):
    path = tmp_path / "letters.jsonl"
    path.write_bytes(json_lines(DOCUMENTS))
    return path


def evaluate(file, made, *options):
    out, err = io.StringIO(), io.StringIO()
    call_command("evaluate", str(file), "--project", made.path, *options, stdout=out, stderr=err)
    return out.getvalue(), err.getvalue()


def without_speed(result):
    parts = {code: without_speed(part) for code, part in result["languages"].items()}
    return result | {"characters_per_second": 0, "languages": parts}


def test_the_json_is_a_run_s_and_the_status_says_too_leaky(file, corpus, made, system, process_env):
    command = [sys.executable, "-m", "allonym", "evaluate", file, "--project", made.path]
    command += ["--json", "--thresholds", "--max-leak", "49.9"]
    done = subprocess.run(command, env=process_env, capture_output=True, text=True)
    assert done.returncode == 1 and "The leak rate, 50.00%, is above 49.9%." in done.stderr
    result = without_speed(json.loads(done.stdout))
    assert (result["leak_rate"]["PERSON"], result["over_masking"]) == (1 / 3, 0.0)
    assert (
        result.items()
        > without_speed(measured(corpus, made.project, system).figures.as_json()).items()
    )


def test_the_report_names_what_is_not_scored(file, made):
    out, err = evaluate(file, made, "--max-leak", "50%")
    assert "Leak rate          50.00%  3 of 6 mentions" in out and "Jorun" not in out
    assert err == "Labels that are not scored: DATE (1). See --label.\n"


def test_labels_can_be_mapped_and_the_draft_scored(file, made, system):
    add_to_draft(made.policy, system, Entry("deny", "Jorun Vask", "PERSON"))
    out, _ = evaluate(file, made, "--json", "--draft", "--label", "code_name=", "--label=DATE=DAY")
    assert json.loads(out)["leak_rate"] == {"PERSON": 0.0, "EMAIL_ADDRESS": 0.0, "DAY": 1.0}


@pytest.mark.parametrize(
    ("name", "data", "options", "cause"),
    [
        ("gone.jsonl", None, [], "No such file"),
        ("a.jsonl", '{"text": "a", "spans": []}\n{', [], "a.jsonl, line 2: It is not valid JSON"),
        ("a.txt", "Ask Ada Lind.", [], "No document has labels"),
        ("a.csv", "text,person\nHello,", ["--max-leak", "5"], "No mention is scored"),
        ("a.csv", "text,person\nAda,Ada", ["--label", "PER=PERSON"], "The labels are: PERSON"),
        ("a.csv", "text,person\nAda,Ada", ["--draft"], "has no draft"),
        ("a.csv", "text,person\nAda,Ada", ["--project", "nobody/x"], "no tenant 'nobody'"),
    ],
)
def test_what_cannot_be_measured_never_passes(tmp_path, made, name, data, options, cause):
    if data:
        (tmp_path / name).write_text(data)
    with pytest.raises(CommandError, match=cause) as caught:
        evaluate(tmp_path / name, made, *options)
    assert caught.value.returncode == 2
