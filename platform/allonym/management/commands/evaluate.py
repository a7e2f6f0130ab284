import json
from argparse import ArgumentTypeError
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, BinaryIO

from django.core.management import BaseCommand, CommandError, CommandParser
from django_scopes import scope
from tqdm import tqdm

from anonymization.engine.deadline import Deadline
from anonymization.engine.errors import EngineError
from anonymization.evaluation import wording
from anonymization.evaluation.documents import Document
from anonymization.evaluation.figures import Figures, figures
from anonymization.evaluation.measuring import Meter, is_charted
from anonymization.evaluation.preview import Preview
from anonymization.evaluation.readers.files import read_files
from anonymization.evaluation.tally import Tally
from anonymization.models import PolicyVersion
from anonymization.policies.drafts import open_draft
from anonymization.policies.versions import live_version, policy_of, read_version
from tenants.access import project_at
from tenants.models import Project

TOO_LEAKY, NOT_MEASURED = 1, 2  # exit statuses
_DOCUMENT_SECONDS = 1800


class Command(BaseCommand):
    help = (
        "Scores a project's policy on labelled files, and stores nothing. Exits with 1 when the"
        " leak rate is above --max-leak, and with 2 when it could not be measured."
    )
    requires_system_checks: list[str] = []

    def add_arguments(self, parser: CommandParser) -> None:
        add = parser.add_argument
        add("files", nargs="+", type=Path, metavar="FILE", help="JSON Lines, CoNLL, CSV or xlsx")
        add("--project", required=True, metavar="TENANT/PROJECT")
        add("--json", action="store_true", help="print JSON, with rates as fractions")
        add(
            "--max-leak",
            type=_percentage,
            metavar="PERCENT",
            help="the highest leak rate that passes, over all scored mentions",
        )
        add(
            "--label",
            action="append",
            default=[],
            type=_label_choice,
            metavar="LABEL=TYPE",
            help="score one of the files' labels as this type; LABEL= leaves it unscored",
        )
        add("--draft", action="store_true", help="score the policy's draft, not the live version")
        add("--thresholds", action="store_true", help="also score names at other thresholds")

    def handle(self, *args: Any, **options: Any) -> None:
        try:
            version = _version(project_at(options["project"]), draft=options["draft"])
            preview, types = _survey(options["files"], dict(options["label"]))
            result = _measure(version, options["files"], preview, types, options["thresholds"])
        except (Project.DoesNotExist, ValueError, EngineError) as error:
            raise CommandError(error, returncode=NOT_MEASURED) from None
        except OSError as error:
            message = f"Cannot read {error.filename}: {error.strerror}."
            raise CommandError(message, returncode=NOT_MEASURED) from None

        for note in wording.left_out(preview, types):
            self.stderr.write(note, style_func=str)
        if options["json"]:
            about = {"policy_version": version.number, "draft": version.is_draft, "labels": types}
            self.stdout.write(json.dumps(result.as_json() | about, indent=2))
        else:
            self.stdout.write(f"{options['project']}, {version}\n\n{wording.report(result)}")
        if options["max_leak"] is not None:
            _check(result, options["max_leak"])


def _percentage(text: str) -> float:
    try:
        if 0 <= (value := float(text.rstrip("% "))) <= 100:
            return value
    except ValueError:
        pass
    raise ArgumentTypeError("give a percentage from 0 to 100, such as 2.5")


def _label_choice(text: str) -> tuple[str, str]:
    label, equals, entity_type = text.partition("=")
    if not equals:
        raise ArgumentTypeError("give it as LABEL=TYPE, such as CLIENT=PERSON")
    return label, entity_type


def _version(project: Project, *, draft: bool) -> PolicyVersion:
    with scope(tenant=project.tenant):
        policy = policy_of(project)
        version = open_draft(policy) if draft else live_version(policy)
    if version is None:
        raise ValueError("The project's policy has no draft.")
    return version


def _opened(paths: Sequence[Path]) -> Iterator[tuple[str, BinaryIO]]:
    for path in paths:
        with path.open("rb") as file:
            yield path.name, file


def _survey(paths: Sequence[Path], choices: dict[str, str]) -> tuple[Preview, dict[str, Any]]:
    """A first reading, so that a bad line is reported before minutes of detection."""
    preview = Preview()
    for _ in preview.counting(read_files(_opened(paths))):
        pass
    if preview.documents == preview.unlabelled:
        raise ValueError(
            "No document has labels. Upload such files in the admin, where you can review what"
            " the policy finds in them."
        )
    return preview, preview.types(choices)


def _measure(
    version: PolicyVersion,
    paths: Sequence[Path],
    preview: Preview,
    types: dict[str, str | None],
    thresholds: bool,
) -> Figures:
    with scope(tenant=version.policy.tenant):
        meter = Meter(read_version(version))
    tally, labelled_types = Tally(), set(filter(None, types.values()))
    size = preview.documents, preview.characters
    with tqdm(total=preview.characters, unit="char", unit_scale=True, disable=None) as bar:
        for item in read_files(_opened(paths)):
            if not isinstance(item, Document):
                continue
            if item.labels is not None:
                charted = thresholds and is_charted(item, *size)
                document, deadline = item.with_types(types), Deadline(_DOCUMENT_SECONDS)
                score = meter.measure(document, labelled_types, deadline, for_chart=charted)
                tally.update(score.tally)
            bar.update(len(item.text))
    return figures(tally)


def _check(result: Figures, max_leak: float) -> None:
    if not (leaks := result.total.leaks):
        message = "No mention is scored, so there is no leak rate to hold to --max-leak."
        raise CommandError(message, returncode=NOT_MEASURED)
    if 100 * leaks.count / leaks.of > max_leak:
        message = f"The leak rate, {wording.percent(leaks.value, 2)}, is above {max_leak:g}%."
        raise CommandError(message, returncode=TOO_LEAKY)
