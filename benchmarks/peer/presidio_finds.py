"""Presidio at its best on the documents on standard input. Runs in the peer's environment."""

import json
import sys

from presidio_analyzer import AnalyzerEngine
from presidio_analyzer.nlp_engine import NerModelConfiguration, SpacyNlpEngine

MODELS = {
    "en": "en_core_web_lg",
    "de": "de_core_news_lg",
    "fr": "fr_core_news_md",
    "it": "it_core_news_md",
}
NOT_PERSONAL = {"DATE_TIME", "NRP", "URL"}

# By default Presidio ignores organizations.
engine = SpacyNlpEngine(
    [{"lang_code": language, "model_name": model} for language, model in MODELS.items()],
    NerModelConfiguration(labels_to_ignore=[]),
)
analyzer = AnalyzerEngine(nlp_engine=engine, supported_languages=list(MODELS))
for line in sys.stdin:
    language, text = json.loads(line)
    results = analyzer.analyze(text, language if language in MODELS else "en")
    finds = [(r.start, r.end, r.entity_type, r.score) for r in results]
    print(json.dumps([find for find in finds if find[2] not in NOT_PERSONAL]))
