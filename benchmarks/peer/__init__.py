"""The LiteLLM proxy with its Presidio guardrail, run from the folder that install.sh filled."""

import contextlib
import os
import secrets
from collections.abc import Iterator
from pathlib import Path

import yaml

from benchmarks.rig.client import Endpoint
from benchmarks.rig.installation import MODELS
from benchmarks.rig.processes import Provider, Service, free_port

OTHERWISE_DOWNLOADED = (
    "ANTHROPIC_BETA_HEADERS",
    "AUTOROUTER_PRESETS",
    "BLOG_POSTS",
    "MODEL_COST_MAP",
    "POLICY_TEMPLATES",
)


@contextlib.contextmanager
def serving(installed: Path, folder: Path) -> Iterator[tuple[Endpoint, Endpoint]]:
    """The proxy's endpoint, and Presidio's."""
    key = f"sk-{secrets.token_hex(16)}"
    with (
        Provider(folder) as provider,
        _presidio(installed, folder) as presidio,
        _litellm(installed, folder, _configuration(provider, presidio, key)) as proxy,
    ):
        yield Endpoint(proxy.port, key), Endpoint(presidio.port)


def _presidio(installed: Path, folder: Path) -> Service:
    port = free_port()
    command = [installed / "presidio/bin/gunicorn", "--workers=2", "--timeout=300", "--preload"]
    command += [f"--bind=127.0.0.1:{port}", "presidio_service:app"]
    env = os.environ | {"TLDEXTRACT_PUBLIC_SUFFIX_LIST_URLS": ""}
    log = folder / "presidio.log"
    return Service(command, log, env=env, port=port, probe="/health", cwd=Path(__file__).parent)


def _litellm(installed: Path, folder: Path, configuration: object) -> Service:
    port, path = free_port(), folder / "litellm.yaml"
    path.write_text(yaml.safe_dump(configuration))
    command = [installed / "litellm/bin/litellm", "--config", path, "--num_workers", 2]
    command += ["--host", "127.0.0.1", "--port", port, "--telemetry", "False"]
    env = {name: os.environ[name] for name in ("PATH", "HOME")}
    env |= {"LITELLM_MODE": "PRODUCTION", "LITELLM_LOG": "ERROR"}
    env |= {f"LITELLM_LOCAL_{name}": "True" for name in OTHERWISE_DOWNLOADED}
    log = folder / "litellm.log"
    return Service(command, log, env=env, port=port, probe="/health/liveliness", cwd=folder)


def _configuration(provider: Provider, presidio: Service, key: str) -> object:
    target = {"api_base": provider.url, "api_key": "unused"}
    guardrail = {
        "guardrail": "presidio",
        "mode": "pre_call",
        "default_on": True,
        "output_parse_pii": True,
        "presidio_filter_scope": "input",
        "presidio_analyzer_api_base": f"http://127.0.0.1:{presidio.port}",
        "presidio_anonymizer_api_base": f"http://127.0.0.1:{presidio.port}",
    }
    return {
        "model_list": [
            {"model_name": name, "litellm_params": {"model": f"openai/{name}", **target}}
            for name in MODELS
        ],
        "guardrails": [{"guardrail_name": "presidio", "litellm_params": guardrail}],
        "general_settings": {"master_key": key},
    }
