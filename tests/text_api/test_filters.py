"""`allonym anonymize` and `allonym deanonymize`."""

import subprocess
import sys

import pytest
from django.core.management import CommandError, call_command

from tests.text_api.calling import REMEMBERING

LETTER = "\ufeffDear Wren Halloway,\r\n\r\nwrite to odile.brankov@example.org".encode()
MASKED = "\ufeffDear [PERSON_1],\r\n\r\nwrite to [EMAIL_ADDRESS_1]".encode()


@pytest.fixture
def run(tmp_path, capsysbinary, caplog):
    caplog.set_level(0, "allonym.relay")  # which puts back the level that a filter sets

    def run(command, api, contents, *options):
        files = [tmp_path / f"{number}.txt" for number in range(len(contents))]
        for file, content in zip(files, contents, strict=True):
            file.write_bytes(content)
        capsysbinary.readouterr()
        call_command(command, *map(str, (*files, *options)), "--project", api.made.path)
        return capsysbinary.readouterr()

    return run


def test_a_pipe_gives_back_every_byte(api, process_env, tmp_path):
    options = f"--project {api.made.path} --ticket ticket"
    allonym = f"{sys.executable} -m allonym"
    pipe = f"{allonym} anonymize {options} | tee masked | {allonym} deanonymize {options}"
    done = subprocess.run(
        pipe, shell=True, input=LETTER, env=process_env, cwd=tmp_path, capture_output=True
    )
    assert (done.stdout, done.stderr) == (LETTER, b"")
    assert (tmp_path / "masked").read_bytes() == MASKED
    assert [event.action for event in api.events()] == ["text.anonymize", "text.deanonymize"]


def test_files_share_a_thread_with_the_api(open_api, run):
    api = open_api(**REMEMBERING)
    api.masked("Tomas Quill owes me", thread_id="a")
    files = [b"Priya Oakhurst paid\n", b"Tomas Quill\n"]
    assert run("anonymize", api, files, "--thread", "a").out == b"[PERSON_2] paid\n[PERSON_1]\n"
    out, err = run("deanonymize", api, [b"[PERSON_2] [PERSON_9]"], "--thread", "a")
    assert out == b"Priya Oakhurst [PERSON_9]"
    assert b"never issued: 1" in err


@pytest.mark.parametrize("encoding", ["utf-16", "utf-16-le", "cp1252"])
def test_another_encoding_is_refused(api, run, encoding):
    text = "Zoë Marchetti" if encoding == "cp1252" else "Wren Halloway"
    with pytest.raises(CommandError, match="not UTF-8"):
        run("anonymize", api, [text.encode(encoding)])


def test_a_refusal_prints_nothing_and_names_its_cause(open_api, run, tmp_path, capsysbinary):
    blocking, api = open_api(actions={"EMAIL_ADDRESS": "block"}), open_api()
    for cause, command, project, *options in (
        ("blocks text that holds EMAIL_ADDRESS", "anonymize", blocking),
        ("cannot be written", "anonymize", api, "--ticket", tmp_path / "no" / "ticket"),
        ("memory_ttl_seconds", "anonymize", api, "--thread", "a"),
        ("cannot be read", "deanonymize", api, "--ticket", tmp_path / "none"),
        ("--ticket FILE or --thread ID", "deanonymize", api),
    ):
        with pytest.raises(CommandError, match=cause):
            run(command, project, [LETTER], *options)
        assert capsysbinary.readouterr().out == b""
