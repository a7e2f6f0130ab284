"""The recognizers that a policy asks for. Importing this imports Presidio, which takes a second."""

from anonymization.engine.entity_types import NAMES
from anonymization.engine.policy import Gliner, Policy
from anonymization.engine.recognizers.base import Recognizer
from anonymization.engine.recognizers.built_in import built_in_recognizers
from anonymization.engine.recognizers.gliner import GlinerRecognizer
from anonymization.engine.recognizers.names import TaggerRecognizer
from anonymization.engine.recognizers.patterns import pattern_recognizer
from anonymization.engine.recognizers.remote import RemoteRecognizer


def general_recognizers(policy: Policy) -> list[Recognizer]:
    """Those whose finds are trimmed and weighed against the allow presets."""
    names = policy.built_in_types & NAMES
    tagger = [TaggerRecognizer(names)] if names else []
    return [*built_in_recognizers(policy.built_in_types), *tagger, *added(policy, guard=False)]


def own_patterns(policy: Policy) -> list[Recognizer]:
    return [pattern_recognizer(pattern) for pattern in policy.patterns]


def added(policy: Policy, *, guard: bool) -> list[Recognizer]:
    return [
        GlinerRecognizer(config) if isinstance(config, Gliner) else RemoteRecognizer(config)
        for config in policy.recognizers
        if config.guard == guard
    ]
