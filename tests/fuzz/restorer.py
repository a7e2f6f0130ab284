"""The round trip is exact, and a streamed answer equals the whole one, however it is cut."""

import json

from anonymization.engine.passages import Passage
from anonymization.engine.restorer import Form, Restorer, restore
from tests.fuzz.inputs import SECRET, cut, listed_names_engine, text_of

ENGINE = listed_names_engine()


def check(data: bytes) -> None:
    lengths, (prompt, _, answer) = data[:8], data[8:].partition(b"\0")
    masked = ENGINE.mask([Passage(text_of(prompt))])

    assert f" {SECRET} " not in masked.texts[0]

    def streamed(text: str, form: Form) -> str:
        restorer = Restorer(masked.mapping, form)
        return "".join(map(restorer.feed, cut(text, lengths))) + restorer.finish()

    assert streamed(masked.texts[0], Form.PROSE) == text_of(prompt)
    for form in Form:
        assert (
            streamed(text_of(answer), form) == restore(masked.mapping, text_of(answer), form).text
        )
    for form in (Form.JSON, Form.ARGUMENTS):
        assert list(json.loads(streamed(json.dumps({"a": text_of(answer)}), form))) == ["a"]
