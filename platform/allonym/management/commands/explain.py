from argparse import ArgumentParser
from collections.abc import Collection, Iterator
from importlib.util import find_spec
from typing import Any

from django.core.management import BaseCommand

from allonym.commands import named_project
from anonymization.engine.entity_types import BUILT_IN
from anonymization.engine.policy import Gliner, Policy
from anonymization.models import ListEntry, ListKind, PolicyVersion
from anonymization.outlook import outlook
from anonymization.policies import versions
from anonymization.policies.checks import detected
from anonymization.policies.rows import rows_of
from tenants.models import Project


class Command(BaseCommand):
    help = "Prints what a project does with each type of value, and for each model."
    requires_system_checks = []

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("project", metavar="TENANT/PROJECT")

    def handle(self, *args: Any, **options: Any) -> str:
        project = named_project(options["project"])
        version = versions.live_version(versions.policy_of(project))
        policy = versions.without_lists(version)
        title = f"Policy {version.policy.name}, version {version.number}, preset {policy.preset}"
        parts = [
            [title],
            _types(policy, versions.listed_types(version)),
            _sources(policy, version),
            list(_models(project)) or ["The project has no model to call."],
        ]
        return "\n\n".join("\n".join(lines) for lines in parts)


def _types(policy: Policy, listed: Collection[str]) -> Iterator[str]:
    names = dict.fromkeys([*BUILT_IN, *sorted({*policy.own_types, *listed, *policy.actions})])
    on, width = detected(policy, listed), max(map(len, names))
    for name in names:
        action, line = policy.action(name), "off"
        if name in on:
            way_back = "reversible" if action.reversible else "not reversible"
            line = f"{action} from score {policy.threshold(name):g}: {action.meaning} ({way_back})"
            if name in BUILT_IN and name not in policy.built_in_types:
                line += "; only from the policy's own lists and recognizers"
        yield f"{name:{width}}  {line}"


def _sources(policy: Policy, version: PolicyVersion) -> Iterator[str]:
    yield f"Allow presets: {', '.join(policy.allow_presets) or 'none'}"
    for kind in ListKind:
        count = rows_of(ListEntry, version).filter(kind=kind).count()
        yield f"{kind.label} list entries: {count:,}"
    yield f"Patterns: {len(policy.patterns)}"
    for config in policy.recognizers:
        role = "Guard" if config.guard else "Recognizer"
        if not isinstance(config, Gliner):
            yield f"{role}: the Presidio server {config.url}"
        elif find_spec("gliner"):
            yield f"{role}: GLiNER {config.model}"
        else:
            yield f"{role}: GLiNER {config.model}. Calls fail until allonym[gliner] is installed."


def _models(project: Project) -> Iterator[str]:
    for model in outlook(project):
        yield f"{model.name}: {model.fate}. {model.why}"
        if len(model.targets) > 1:
            for number, target in enumerate(model.targets, 1):
                yield f"  Target {number}: {target.fate}. {target.why}"
