"""Prometheus metrics, and the log line, of each relayed attempt.

Labels come from the configuration or from fixed sets, never from a caller.
"""

import logging
import os
from functools import lru_cache
from typing import TYPE_CHECKING

from prometheus_client import REGISTRY, CollectorRegistry, Counter, Histogram, generate_latest
from prometheus_client.multiprocess import MultiProcessCollector

if TYPE_CHECKING:
    from audit.models import RoutingLog

logger = logging.getLogger("allonym.relay")

SECONDS = (0.002, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 60, 300)
PROJECT = ("tenant", "project")

ATTEMPTS = Counter(
    "allonym_attempts",
    "Attempts to reach a provider, and refusals",
    (*PROJECT, "provider", "tier", "anonymized", "outcome", "refusal_reason"),
)
ENTITIES = Counter("allonym_entities", "Values found, by type", (*PROJECT, "type"))
TOKENS = Counter("allonym_tokens", "Tokens, as providers report them", (*PROJECT, "direction"))
PLACEHOLDERS = Counter("allonym_placeholders", "Placeholders in answers", (*PROJECT, "result"))
LATENCY = Histogram(
    "allonym_attempt_seconds", "An attempt's whole duration", ("provider",), buckets=SECONDS
)
DETECTION = Histogram("allonym_detection_seconds", "Time spent masking", buckets=SECONDS)

LOGGED = (
    "request_id",
    "attempt",
    "tenant",
    "project",
    "routed_provider",
    "routed_inference_tier",
    "anonymization_applied",
    "outcome",
    "refusal_reason",
    "latency_ms",
    "detection_ms",
)


def observe(row: "RoutingLog") -> None:
    """Call once for each finished routing row."""
    provider, tier = row.routed_provider, row.routed_inference_tier or ""
    anonymized = "true" if row.anonymization_applied else "false"
    _count(row, ATTEMPTS, 1, provider, tier, anonymized, row.outcome, row.refusal_reason)
    for entity_type, count in row.entity_counts.items():
        _count(row, ENTITIES, count, entity_type)
    _count(row, TOKENS, row.tokens_in, "in")
    _count(row, TOKENS, row.tokens_out, "out")
    _count(row, PLACEHOLDERS, row.placeholders_restored, "restored")
    _count(row, PLACEHOLDERS, row.placeholders_repaired, "repaired")
    _count(row, PLACEHOLDERS, row.placeholders_unknown, "unknown")
    if provider and row.latency_ms is not None:
        LATENCY.labels(provider).observe(row.latency_ms / 1000)
    if row.anonymization_applied and row.detection_ms is not None:
        DETECTION.observe(row.detection_ms / 1000)
    if logger.isEnabledFor(logging.INFO):
        logger.info("attempt", extra={"fields": {name: getattr(row, name) for name in LOGGED}})


def exposition() -> bytes:
    """With several workers, the sum over all of them, whichever one is asked."""
    if "PROMETHEUS_MULTIPROC_DIR" not in os.environ:
        return generate_latest(REGISTRY)
    registry = CollectorRegistry()
    MultiProcessCollector(registry)  # type: ignore[no-untyped-call]
    return generate_latest(registry)


def _count(row: "RoutingLog", counter: Counter, amount: int | None, *labels: object) -> None:
    if amount and amount > 0:
        _series(counter, row.tenant, row.project, *labels).inc(amount)


@lru_cache(maxsize=65536)
def _series(counter: Counter, *labels: object) -> Counter:
    """`labels()` takes a lock and checks its arguments, which costs more than counting."""
    return counter.labels(*labels)
