"""Presidio's two REST calls, which its packages don't ship. Runs in the peer's environment."""

from flask import Flask, Response, jsonify, request
from presidio_analyzer import AnalyzerEngine
from presidio_anonymizer import AnonymizerEngine
from presidio_anonymizer.entities import RecognizerResult

app = Flask(__name__)
analyzer = AnalyzerEngine()
anonymizer = AnonymizerEngine()


@app.get("/health")
def health() -> str:
    return "ok"


@app.post("/analyze")
def analyze() -> Response:
    call = request.get_json()
    results = analyzer.analyze(call["text"], call["language"], entities=call.get("entities"))
    return jsonify([result.to_dict() for result in results])


@app.post("/anonymize")
def anonymize() -> Response:
    call = request.get_json()
    results = [RecognizerResult.from_json(result) for result in call["analyzer_results"]]
    masked = anonymizer.anonymize(call["text"], results)
    return Response(masked.to_json(), mimetype="application/json")
