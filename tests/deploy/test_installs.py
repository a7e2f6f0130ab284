"""Installed outside the checkout, with nothing but the declared dependencies."""

import subprocess
import sys

import pytest

from benchmarks.rig.installation import Installation
from benchmarks.rig.processes import ROOT
from tests.deploy.demo import check_demo

pytestmark = pytest.mark.deployment


@pytest.fixture(scope="module")
def environment(tmp_path_factory):
    folder = tmp_path_factory.mktemp("environment")
    subprocess.run([sys.executable, "-m", "venv", folder], check=True)
    return folder


def pip(environment, *arguments):
    subprocess.run([environment / "bin/pip", "--quiet", *arguments], cwd=environment, check=True)


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_the_demo_relays_a_chat_and_serves_the_admin(environment, tmp_path, source):
    requirement = f"git+{ROOT.as_uri()}"
    if source == "wheel":
        pip(environment, "wheel", "--no-deps", "--wheel-dir", tmp_path, ROOT)
        (requirement,) = tmp_path.glob("*.whl")
    pip(environment, "uninstall", "--yes", "allonym")
    pip(environment, "install", "-c", ROOT / "constraints.txt", requirement)

    installation = Installation(tmp_path)
    installation.command = [str(environment / "bin/allonym")]
    with installation.server("--demo") as server:
        check_demo(server)
