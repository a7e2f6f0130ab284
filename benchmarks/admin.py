"""The admin's pages through a real server, with a new tenant and with a large one."""

import json
import re
import sys
import time
from http.cookiejar import CookieJar
from statistics import median
from urllib.parse import urlencode
from urllib.request import HTTPCookieProcessor, Request, build_opener

from faker import Faker

from benchmarks.rig.installation import Installation, serving
from benchmarks.rig.report import figure, hardware, heading, row

SAMPLES = 5
SCALE = 10 if "--quick" in sys.argv else 1
ENTRIES, CALLS = 100_000 // SCALE, 300_000 // SCALE
POLICY = "anonymization/storedpolicy/1/"

FILL_TRAIL = """
import random
from datetime import timedelta
from django.utils import timezone
from audit import writer
from audit.models import RoutingLog

now, chance = timezone.now(), random.Random(0)
for _ in range({calls} // 1000):
    writer.submit(*(
        RoutingLog(
            tenant="acme", project="first", outcome="completed", routed_inference_tier=4,
            timestamp=now - timedelta(days=chance.uniform(0, 29)),
            latency_ms=chance.lognormvariate(7, 0.6),
            entity_counts={{name: chance.randint(1, 9) for name in ("PERSON", "IBAN", "ADDRESS")}},
        ) for _ in range(1000)
    )).result()
"""


class Session:
    def __init__(self, port: object, installation: Installation) -> None:
        self._base, self._cookies = f"http://127.0.0.1:{port}/admin/", CookieJar()
        self._opener = build_opener(HTTPCookieProcessor(self._cookies))
        password = re.findall(r"\S{16,}", installation.run("admin", "create", "timer"))[-1]
        self.time("login/")
        fields = {"username": "timer", "password": password, "next": "/admin/account/"}
        self.time("login/", urlencode(fields))

    def time(self, path: str, body: str | None = None, kind: str = "") -> float:
        """Milliseconds until the last byte, redirects included."""
        token = next((c.value or "" for c in self._cookies if c.name == "csrftoken"), "")
        headers = {"X-CSRFToken": token} | ({"Content-Type": kind} if kind else {})
        request = Request(self._base + path, None if body is None else body.encode(), headers)
        started = time.perf_counter()
        with self._opener.open(request) as response:
            response.read()
        return 1000 * (time.perf_counter() - started)

    def upload(self, path: str, names: list[str]) -> float:
        part = '--edge\r\nContent-Disposition: form-data; name="{}"{}\r\n\r\n{}\r\n'
        body = part.format("mode", "", "replace")
        body += part.format("file", '; filename="list.csv"', "\n".join(names)) + "--edge--"
        return self.time(path, body, "multipart/form-data; boundary=edge")


def timings(session: Session, faker: Faker, entries: int) -> dict[str, float]:
    def usual(path: str, body: str | None = None) -> float:
        return median(session.time(path, body) for _ in range(SAMPLES))

    def scan(characters: int) -> float:
        body = json.dumps({"text": faker.text(characters), "model": "instant"})
        return session.time("playground/1/scan/", body, "application/json")

    names = [f"{faker.name()} {number}" for number in range(entries)]
    deny = f"{POLICY}lists/deny/"
    correction = json.dumps({"kind": "allow", "value": faker.name()})
    return {
        "Import: preview": session.upload(f"{deny}import/preview/", names),
        "Import": session.upload(f"{deny}import/", names),
        "Dashboard, 30 days, first view": session.time("?period=month"),
        "Dashboard, 30 days": usual("?period=month"),
        "Project": usual("tenants/project/1/"),
        "Policy": usual(POLICY),
        "Deny list": usual(deny),
        "Deny list: search": usual(f"{deny}search/", "search=anna"),
        "Deny list: export": usual(f"{deny}export/"),
        "Version with its diff": usual(f"{POLICY}versions/2/"),
        "Playground: allow a find, and scan again": (
            session.time("playground/1/correct/", correction, "application/json") + scan(500)
        ),
        "Playground: 500 characters": median(scan(500) for _ in range(SAMPLES)),
        "Playground: 20,000 characters": median(scan(20_000) for _ in range(SAMPLES)),
    }


def measure(faker: Faker, entries: int, calls: int) -> dict[str, float]:
    with serving() as (installation, server, _):
        installation.run("shell", "-c", FILL_TRAIL.format(calls=calls))
        session = Session(server.port, installation)
        session.upload(f"{POLICY}lists/allow/import/preview/", ["loads the word lists"])
        return timings(session, faker, entries)


def main() -> None:
    Faker.seed(0)
    faker = Faker(["en_US", "de_DE", "fr_FR", "it_IT"])
    small, large = measure(faker, 10, 0), measure(faker, ENTRIES, CALLS)
    print(hardware())
    heading("Milliseconds", "10 entries, no calls", f"{ENTRIES:,} entries, {CALLS:,} calls")
    for name in small:
        row(name, figure(small[name]), figure(large[name]))


if __name__ == "__main__":
    main()
