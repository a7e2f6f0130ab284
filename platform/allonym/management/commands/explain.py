from argparse import ArgumentParser
from typing import Any

from django.core.management import BaseCommand

from allonym.commands import named_project
from anonymization.engine.entity_types import BUILT_IN
from anonymization.outlook import outlook
from anonymization.policies import versions
from anonymization.policies.checks import detected


class Command(BaseCommand):
    help = "Prints what a project does with each type of value, and for each model."
    requires_system_checks = []

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("project", metavar="TENANT/PROJECT")

    def handle(self, *args: Any, **options: Any) -> None:
        project = named_project(options["project"])
        stored = versions.policy_of(project)
        version = versions.live_version(stored)
        policy, listed = versions.without_lists(version), versions.listed_types(version)
        types = dict.fromkeys([*BUILT_IN, *sorted({*policy.own_types, *listed})])
        on, width = detected(policy, listed), max(map(len, types))
        lines = [f"Policy {stored.name}, version {version.number}, preset {policy.preset}", ""]
        for name in types:
            action, line = policy.action(name), "off"
            if name in on:
                way_back = "reversible" if action.reversible else "not reversible"
                line = (
                    f"{action} from score {policy.threshold(name):g}: {action.meaning} ({way_back})"
                )
            lines.append(f"{name:{width}}  {line}")
        lines += ["", f"Allow presets: {', '.join(policy.allow_presets) or 'none'}", ""]
        lines += [f"{model.name}: {model.fate}. {model.why}" for model in outlook(project)]
        self.stdout.write("\n".join(lines))
