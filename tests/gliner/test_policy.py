"""A GLiNER recognizer from a project's policy, through the real server."""

import httpx2

from tests.text_api.calling import Api, refusal

TEXT = "the lease was sent to Nightjar on time"


def test_a_policys_labels_mask_and_guard(make_project, server, model_folder):
    labels = {"person": "PERSON", "project": "CODE_NAME"}
    gliner = {"kind": "gliner", "model": model_folder, "labels": labels}
    with httpx2.Client(base_url=server, timeout=60) as http:
        masking, guarded = (
            Api(make_project(policy={"preset": "code", "recognizers": [config]}), server, http)
            for config in (gliner, gliner | {"guard": True})
        )
        assert masking.masked(TEXT) == "the lease was sent to [CODE_NAME_1] on time"
        assert refusal(guarded.anonymize(TEXT)) == (422, "residual_personal_data")
