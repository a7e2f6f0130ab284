"""The nginx configuration of docs/deployment.md, in front of a real server."""

import asyncio
import json
import re
import shutil
import ssl
import subprocess
import time
from types import SimpleNamespace
from urllib.request import HTTPSHandler

import aiohttp
import pytest

from benchmarks.rig.client import CHAT, chat_request
from benchmarks.rig.installation import Installation
from benchmarks.rig.processes import ROOT, Provider, Service, free_port
from tests.deploy.demo import sign_in

pytestmark = pytest.mark.deployment

CALLER = "127.0.0.7"


def nginx(folder, server_port):
    certificate = "req -x509 -newkey rsa:2048 -nodes -keyout allonym.key -out allonym.crt"
    subject = ["-subj", "/CN=test", "-addext", "subjectAltName=IP:127.0.0.1"]
    subprocess.run(["openssl", *certificate.split(), *subject], cwd=folder, check=True)
    port = free_port()
    site = re.search(r"```nginx\n(.*?)```", (ROOT / "docs/deployment.md").read_text(), re.S)[1]
    site = site.replace("listen 443", f"listen 127.0.0.1:{port}").replace("/etc/ssl", str(folder))
    kinds = ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
    scratch = "".join(f"{kind}_temp_path {kind};" for kind in kinds)
    (folder / "nginx.conf").write_text(
        "daemon off; master_process off; pid nginx.pid; events {}"
        f"http {{ {scratch} {site.replace(':8000', f':{server_port}')} }}"
    )
    program = shutil.which("nginx") or "/usr/sbin/nginx"
    command = [program, "-p", folder, "-c", "nginx.conf", "-e", "stderr"]
    return Service(command, folder / "nginx.log", port=port)


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    folder = tmp_path_factory.mktemp("proxy")
    installation = Installation(folder, ALLONYM_HTTPS="true", ALLONYM_TRUSTED_PROXIES="127.0.0.1")
    with Provider(folder) as provider:
        installation.configure(provider)
        with installation.server() as server, nginx(folder, server.port) as proxy:
            yield SimpleNamespace(
                installation=installation,
                origin=f"https://127.0.0.1:{proxy.port}",
                trust=ssl.create_default_context(cafile=folder / "allonym.crt"),
            )


def test_the_admin_signs_in_with_secure_cookies(site):
    password = site.installation.run("admin", "create", "ada")
    _, cookies, _ = sign_in(site.origin, "ada", password, HTTPSHandler(context=site.trust))
    assert {cookie.name for cookie in cookies if cookie.secure} >= {"sessionid", "csrftoken"}


def test_streams_and_sockets_pass_and_the_trail_has_the_callers_own_address(site):
    headers = {"x-api-key": site.installation.key(), "x-forwarded-for": "127.0.0.99"}
    request = chat_request("Hello", "pause-20", stream=True)

    async def call():
        connector = aiohttp.TCPConnector(ssl=site.trust, local_addr=(CALLER, 0))
        async with aiohttp.ClientSession(site.origin, connector=connector, headers=headers) as app:
            async with app.post(CHAT, json=request) as response:
                arrivals = [time.monotonic() async for _ in response.content.iter_any()]
            async with app.ws_connect("/ws/v1/chat") as socket:
                return arrivals, await socket.receive_json()

    arrivals, greeting = asyncio.run(call())
    assert len(arrivals) > 30
    assert greeting["type"] == "ready"
    trail = map(json.loads, site.installation.run("audit", "export", "--format=jsonl").splitlines())
    assert [row["ip_address"] for row in trail if row["action"] == "inference.attempt"] == [CALLER]
