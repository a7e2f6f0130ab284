from presidio_analyzer import RecognizerResult

from tests.text_api.calling import answer_of, refusal

IBAN = "CH93 0076 2011 6238 5295 7"
TEXT = f"Wren Halloway has the account {IBAN}"


def analyzed(api, text=TEXT, **fields):
    results = answer_of(api.post("/analyze", {"text": text, "language": "en", **fields}))
    return [
        (r.entity_type, text[r.start : r.end]) for r in map(RecognizerResult.from_json, results)
    ]


def test_results_are_in_presidios_format_and_names(api):
    assert analyzed(api) == [("PERSON", "Wren Halloway"), ("IBAN_CODE", IBAN)]
    assert [event.action for event in api.events()] == ["text.analyze"]
    assert api.routing()[0].entity_counts == {"PERSON": 1, "IBAN": 1}


def test_a_list_of_texts_gets_a_list_for_each(api):
    results = answer_of(api.post("/analyze", {"text": [TEXT, "", IBAN]}))
    assert [len(found) for found in results] == [2, 0, 1]


def test_presidios_filters_apply(open_api):
    api = open_api(
        preset="code", patterns=[{"type": "CLIENT_CODE", "regex": r"\bqz\d{3}\b", "score": 0.6}]
    )
    assert analyzed(api, f"qz123 {IBAN}", entities=["IBAN_CODE"]) == [("IBAN_CODE", IBAN)]
    assert analyzed(api, f"qz123 {IBAN}", allow_list=[IBAN]) == [("CLIENT_CODE", "qz123")]
    assert analyzed(api, "see qz123", score_threshold=0.55) == [("CLIENT_CODE", "qz123")]
    assert analyzed(api, "see qz123", score_threshold=0.65) == []


def test_asking_for_a_type_of_presidios_covers_ours(open_api):
    deny = [{"value": "zzq", "type": "ADDRESS"}, {"value": "qqz", "type": "ID_NUMBER"}]
    found = analyzed(
        open_api(preset="code", deny=deny), "zzq or qqz", entities=["LOCATION", "US_PASSPORT"]
    )
    assert found == [("LOCATION", "zzq"), ("US_PASSPORT", "qqz")]


def test_recognizers_that_would_not_be_run_are_refused(api):
    response = api.post("/analyze", {"text": TEXT, "ad_hoc_recognizers": [{"name": "zip"}]})
    assert refusal(response) == (400, "invalid_request")


def test_one_allonym_is_anothers_analyzer(open_api, server):
    inner = open_api(preset="code", deny=[{"value": "zorvex", "type": "CODE_NAME"}])
    analyzer = {"kind": "presidio", "url": server, "key": inner.key}
    assert (
        open_api(preset="code", recognizers=[analyzer]).masked("🧾 the zorvex file")
        == "🧾 the [CODE_NAME_1] file"
    )
    guarded = open_api(preset="code", recognizers=[analyzer | {"guard": True}])
    assert refusal(guarded.anonymize("the zorvex file")) == (422, "residual_personal_data")
    locked_out = open_api(preset="code", recognizers=[analyzer | {"key": "wrong"}])
    assert refusal(locked_out.chat("the zorvex file")) == (503, "detection_unavailable")
