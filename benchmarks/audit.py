"""The audit trail's pages, verification and export with a million requests in PostgreSQL."""

import argparse
import http.client
import os
import re
import secrets
import statistics
import subprocess
import time
from datetime import UTC, datetime, timedelta
from pathlib import Path

import django

from benchmarks.rig.installation import Installation
from benchmarks.rig.processes import Postgres, Provider, scratch_folder
from benchmarks.rig.report import figure, hardware, heading, row

TENANT = "acme"
EVENTS, ROUTING = "/admin/audit/auditlog/", "/admin/audit/routinglog/"
REPEATS = 5
SMALLER = 50
COMMAND_COLUMNS = "Command", "Rows", "Time", "Its own CPU time", "Peak memory"

_TODAY = datetime.now(UTC).date()
_MONTH = f"since={_TODAY - timedelta(days=200)}&until={_TODAY - timedelta(days=170)}"
_COMMON = [_MONTH, "project=first", "actor=key:alk_00000007", "privileged=yes", "tier=2"]
_COMMON += ["provider=azure", "masking=masked", "masking=unmasked"]
# These match nothing, so all of the trail has to be looked at.
_NONE = ["project=none", "actor=none", "tier=5", "provider=none", "masking=tier_not_masked"]
_NONE += ["project=first&privileged=yes", "project=third&tier=outside", "tier=2&masking=unmasked"]
_SEARCHES = ["search=caller-7", "search=none"]


def groups() -> dict[str, list[str]]:
    from audit.models import AuditLog, RoutingLog
    from audit.queries import VIEWS

    event = AuditLog.objects.exclude(caller_request_id="").get(
        tenant=TENANT, caller_request_id="caller-7"
    )
    routing = RoutingLog.objects.exclude(caller_request_id="").get(
        tenant=TENANT, caller_request_id="caller-7"
    )
    views = [f"view={name}{more}" for name in VIEWS for more in ("", "&project=second")]
    own = ["action=inference.refused", "end_user=user-7", "reference=matter-7"]
    searches = [*_SEARCHES, f"search={event.request_id}", f"request_id={event.request_id}"]
    last_page = f"past={int(event.timestamp.timestamp() * 1e6)}_{event.pk}"

    def both(shared: list[str], events: list[str], attempts: list[str]) -> list[str]:
        return [f"{EVENTS}?{q}" for q in shared + events] + [
            f"{ROUTING}?{q}" for q in shared + attempts
        ]

    return {
        "Both logs, first and last page": both(["", last_page], [], []),
        "Ready-made views": both([], views, []),
        "Filters that match": both(
            _COMMON, own, ["outcome=refused", "type=PERSON", "type=nothing"]
        ),
        "Filters that match nothing": both(
            _NONE,
            ["action=text.detect", "action=key.revoked", "resource_type=key&resource_id=0"],
            ["outcome=interrupted", "type=IBAN", "type=PERSON&tier=1"],
        ),
        "Searches": both(searches, ["search=user-7", "search=matter-7"], []),
        "A request's page": [f"{EVENTS}{event.pk}/", f"{ROUTING}{routing.pk}/"],
        "Integrity page": ["/admin/audit/integrity/"],
        "Evidence report, 30 days": ["/admin/audit/report/?project=first"],
        "Evidence report, the whole year": ["/admin/audit/report/?project=first&since="],
    }


def log_in() -> str:
    from django.contrib.auth.models import User
    from django.test import Client

    client = Client()
    client.force_login(User.objects.create_superuser(secrets.token_hex(4)))
    return f"sessionid={client.cookies['sessionid'].value}"


def milliseconds(port: int, path: str, cookie: str) -> float:
    connection = http.client.HTTPConnection("127.0.0.1", port)
    started = time.perf_counter()
    connection.request("GET", path, headers={"Cookie": cookie})
    response = connection.getresponse()
    page = response.read()
    taken = time.perf_counter() - started
    connection.close()
    if response.status != 200 or b'role="alert"' in page:
        raise RuntimeError(f"{path} was refused, with status {response.status}")
    return taken * 1000


def measure_pages(installation: Installation) -> None:
    cookie = log_in()
    with installation.server() as server:
        heading("Pages", "Tried", "Median", "Slowest", "Which is")
        for name, paths in groups().items():
            times = {
                path: statistics.median(
                    milliseconds(server.port, path, cookie) for _ in range(REPEATS)
                )
                for path in paths
            }
            slowest = max(times, key=times.__getitem__)
            median, worst = statistics.median(times.values()), times[slowest]
            shown = f"`{slowest.removeprefix('/admin/audit/')}`"
            row(name, len(paths), figure(median, " ms"), figure(worst, " ms"), shown)


def measure_command(installation: Installation, rows: int, *arguments: str) -> None:
    command = [*installation.command, "audit", *arguments]
    started = time.perf_counter()
    process = subprocess.Popen(command, env=installation.env, stdout=subprocess.DEVNULL)
    peak = 0  # read from /proc, because rusage's figure starts at this process's own size
    while not (ended := os.wait4(process.pid, os.WNOHANG))[0]:
        found = re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{process.pid}/status").read_text())
        peak = int(found[1]) if found else peak
        time.sleep(0.1)
    _, status, usage = ended
    if status:
        raise RuntimeError(f"{command} failed")
    taken, used = time.perf_counter() - started, usage.ru_utime + usage.ru_stime
    name = f"`allonym audit {' '.join(arguments)}`"
    memory = figure(peak * 1024 / 1e6, " MB")
    row(name, f"{rows:,}", figure(taken, " s"), figure(used, " s"), memory)


def set_up(installation: Installation) -> None:
    os.environ.update(installation.env, DJANGO_SETTINGS_MODULE="allonym.settings")
    django.setup()


def fill_both(requests: int) -> None:
    """A second, small trail shows whether memory grows with the size."""
    from benchmarks.rig.trail import fill

    fill("other", requests // SMALLER)
    fill(TENANT, requests)


def measure(installation: Installation, requests: int) -> None:
    from django.db import connection

    from audit.models import Unsealed

    small = requests // SMALLER
    heading(*COMMAND_COLUMNS)
    measure_command(installation, Unsealed.objects.count(), "seal")
    with connection.cursor() as cursor:
        cursor.execute("VACUUM ANALYZE")  # as autovacuum would have, over the year
        cursor.execute("SELECT pg_database_size(current_database())")
        size = cursor.fetchone()[0]
    measure_pages(installation)
    heading(*COMMAND_COLUMNS)
    for verb in "verify", "export":
        for tenant, count in ("other", small), (TENANT, requests):
            measure_command(installation, 2 * count, verb, "--tenant", tenant)
    print(f"\n{requests:,} requests, {figure(size / (small + requests))} bytes each; {hardware()}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--requests", type=int, default=1_000_000)
    requests = parser.parse_args().requests
    with scratch_folder() as folder, Postgres(folder) as postgres, Provider(folder) as provider:
        secret = secrets.token_hex(32)
        installation = Installation(folder, DATABASE_URL=postgres.url, ALLONYM_SECRET_KEY=secret)
        installation.configure(provider)
        set_up(installation)
        fill_both(requests)
        measure(installation, requests)


if __name__ == "__main__":
    main()
