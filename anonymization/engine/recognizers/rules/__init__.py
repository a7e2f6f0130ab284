"""The built-in rules. A new identifier is one more entry in one of these modules."""

from anonymization.engine.recognizers.rules import online

RULES = (*online.RULES,)
