import os
import re
import sys
from argparse import ArgumentParser, ArgumentTypeError
from collections.abc import Iterable
from datetime import UTC, date, datetime, time, timedelta
from pathlib import Path
from typing import Any

from django.conf import settings
from django.core.management import BaseCommand, CommandError
from tqdm import tqdm

from allonym.commands import command_actor
from allonym.database import prepare_database
from audit import export, seals, verifications
from audit.bundles import BundleCheck
from audit.chain import Problem
from audit.checkpoints import UnreadableError, read_checkpoints
from audit.models import AuditLog
from audit.queries import VIEWS, Filters
from audit.signing import Signed, public_key
from audit.verify import tenants_with_a_trail
from tenants.retention import purge_expired


class Command(BaseCommand):
    help = "Exports, verifies, seals or purges the audit trail."
    requires_system_checks = []

    def add_arguments(self, parser: ArgumentParser) -> None:
        verbs = parser.add_subparsers(dest="verb", required=True)
        rows = verbs.add_parser("export", help="write a line per audit_log row")
        rows.add_argument("--format", choices=list(export.CONTENT_TYPES), default="jsonl")
        rows.add_argument("--project", default="", metavar="[TENANT/]PROJECT")
        rows.add_argument("--view", choices=list(VIEWS), default="")
        rows.add_argument("--since", type=_day, metavar="YYYY-MM-DD", help="the first day, in UTC")
        rows.add_argument("--until", type=_day, metavar="YYYY-MM-DD", help="the last day, in UTC")
        verify = verbs.add_parser("verify", help="exit 0 if the trail is intact, else 1")
        verify.add_argument("--checkpoint", type=Path, action="append", default=[], metavar="FILE")
        verify.add_argument("--bundle", type=Path, metavar="FILE", help="in place of the database")
        verify.add_argument("--public-key", type=_key, metavar="HEX", help="with --bundle")
        checkpoint = verbs.add_parser("checkpoint", help="write a signed note of the newest seals")
        bundle = verbs.add_parser("bundle", help="write a trail that verifies by the public key")
        for verb in rows, verify, checkpoint, bundle:
            which = verb.add_mutually_exclusive_group(required=verb is bundle)
            which.add_argument("--tenant", metavar="SLUG")
            which.add_argument(
                "--platform", dest="tenant", action="store_const", const="", help="its own trail"
            )
        verbs.add_parser("public-key", help="print the key that checks seals")
        verbs.add_parser("seal", help="seal new rows now")
        verbs.add_parser("purge", help="apply each tenant's retention period now")

    def handle(self, *, verb: str, **options: Any) -> None:
        try:
            if options.get("bundle"):
                return self.verify_bundle(**options)
            prepare_database(upgrade_shared=False)
            getattr(self, verb.replace("-", "_"))(**options)
        except BrokenPipeError:  # the reader, such as `head`, has seen enough
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
            sys.exit(1)
        except (UnreadableError, OSError) as error:
            raise CommandError(error) from None

    def export(self, *, tenant: str | None, format: str, **asked: Any) -> None:
        if asked["since"] and asked["until"] and asked["until"] < asked["since"]:
            raise CommandError("The period ends before it begins.")
        trails, project = _trails_with(asked["project"], tenant)
        filters = Filters(
            project=project,
            view=asked["view"],
            since=asked["since"],
            until=asked["until"] and asked["until"] + timedelta(days=1),
        )
        self._write(export.export(trails, command_actor(), format, filters))

    def bundle(self, *, tenant: str, **_: Any) -> None:
        self._write(export.export_bundle(_trails(tenant)[0], command_actor()))

    def checkpoint(self, *, tenant: str | None, **_: Any) -> None:
        actor = command_actor()
        self._write(export.export_checkpoint(slug, actor) for slug in _trails(tenant))

    def public_key(self, **_: Any) -> None:
        self.stdout.write(public_key())

    def seal(self, **_: Any) -> None:
        self.stdout.write(f"Sealed {seals.seal_all():,} rows.")

    def purge(self, **_: Any) -> None:
        results = purge_expired(command_actor())
        for slug, result in results.items():
            done = isinstance(result, int)
            self.stdout.write(f"{slug}: {f'purged {result:,} rows' if done else result}")
        if not all(isinstance(result, int) for result in results.values()):
            raise CommandError("A damaged trail is not purged. Run `allonym audit verify`.")

    def verify(self, *, tenant: str | None, checkpoint: list[Path], **options: Any) -> None:
        if options["public_key"]:
            raise CommandError("--public-key goes with --bundle.")
        checkpoints = _checkpoints(checkpoint)
        if not (checkpoints or tenants_with_a_trail()):
            raise CommandError(
                "This database holds no trail. Check DATABASE_URL, or ALLONYM_DATA_DIR: the data "
                f"folder is {settings.DATA_DIR}."
            )
        pinned = {each.statement["tenant"] for each in checkpoints}
        if tenant is not None:
            _require_own(checkpoints, tenant)
        # A trail that is gone altogether is known only from its checkpoint.
        slugs = [tenant] if tenant in pinned else _trails(tenant)
        slugs = sorted({*slugs, *pinned}) if tenant is None else slugs
        self._conclude(sum(self._verify_one(str(slug), checkpoints) for slug in slugs))

    def verify_bundle(self, *, bundle: Path, checkpoint: list[Path], **options: Any) -> None:
        if not options["public_key"]:
            raise CommandError("Give the --public-key that you got apart from the bundle.")
        with bundle.open("rb") as lines:
            checkpoints = _checkpoints(checkpoint)
            check = BundleCheck(lines, options["public_key"], checkpoints)
            _require_own(checkpoints, check.tenant)
            count = 0
            for problem in check.problems():
                self.stdout.write(f"{_name(check.tenant)}: {problem}")
                count += 1
        made = check.checkpoint.statement["made_at"]
        self.stdout.write(
            f"{_name(check.tenant)}: {check.rows:,} rows and {check.seals:,} seals, as of {made}"
        )
        self._conclude(count)

    def _verify_one(self, tenant: str, checkpoints: list[Signed]) -> int:
        name = _name(tenant)

        def found(problem: Problem) -> None:
            self.stdout.write(f"{name}: {problem}")

        with tqdm(desc=name, unit=" rows", delay=2, mininterval=1, leave=False) as bar:

            def progress(checked: int, total: int) -> None:
                bar.total = total
                bar.update(checked - bar.n)

            result = verifications.verify(
                tenant, command_actor(), checkpoints=checkpoints, progress=progress, found=found
            )
        counts = "{rows:,} rows ({unsealed_rows:,} not sealed yet) and {seals:,} seals"
        self.stdout.write(f"{name}: {counts.format_map(result)}")
        return int(result["problem_count"])

    def _conclude(self, problems: int) -> None:
        if problems:
            raise CommandError(f"The trail is NOT intact. Problems: {problems:,}.")
        self.stdout.write("The trail is intact.")

    def _write(self, lines: Iterable[bytes]) -> None:
        sys.stdout.flush()
        sys.stdout.buffer.writelines(lines)
        sys.stdout.buffer.flush()


def _name(tenant: str) -> str:
    return tenant or "(platform)"


def _trails(tenant: str | None) -> list[str]:
    known = tenants_with_a_trail()
    if tenant and tenant not in known:
        raise CommandError(f"There is no trail of a tenant '{tenant}'.")
    return known if tenant is None else [tenant]


def _trails_with(path: str, tenant: str | None) -> tuple[list[str], str]:
    """The trails to export, and the project's slug. A slip must not look like an empty trail."""
    owner, _, project = path.lower().rpartition("/")
    if owner and tenant not in (None, owner):
        raise CommandError("--project names another tenant's trail.")
    trails = _trails(owner or tenant)
    if project and not AuditLog.objects.filter(tenant__in=trails, project=project).exists():
        raise CommandError(f"There is no trail of a project '{path}'.")
    return trails, project


def _checkpoints(paths: list[Path]) -> list[Signed]:
    return [each for path in paths for each in read_checkpoints(path.read_bytes().splitlines())]


def _require_own(checkpoints: list[Signed], tenant: str) -> None:
    if checkpoints and all(each.statement["tenant"] != tenant for each in checkpoints):
        raise CommandError(f"None of these checkpoints is of {_name(tenant)}.")


def _day(text: str) -> datetime:
    try:
        return datetime.combine(min(date.fromisoformat(text), date(9998, 1, 1)), time(), UTC)
    except ValueError:
        raise ArgumentTypeError("give a day as YYYY-MM-DD") from None


def _key(text: str) -> str:
    if not re.fullmatch("[0-9a-fA-F]{64}", text.strip()):
        raise ArgumentTypeError("give the 64 digits that `allonym audit public-key` prints")
    return text.strip()
