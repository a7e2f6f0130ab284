"""All that a call needs to know of its key, held in memory until the configuration changes."""

import hashlib
import math
import threading
import time
from dataclasses import dataclass, replace
from typing import NamedTuple

from cachetools import LRUCache
from django.db import close_old_connections, connection

from anonymization.caches import shared_cache
from anonymization.engine.engine import Engine
from anonymization.engine.policy import Policy
from anonymization.models import PolicyVersion
from anonymization.policies.versions import live_version, policy_of, read_version
from keystore.cipher import keyed_hash
from tenants.credentials import SHAPE, find_active, note_use
from tenants.models import ApiKey, Project
from tenants.revisions import watcher
from tenants.routing import Limits, ProjectRules
from tenants.rules import rules_of


class InvalidKeyError(Exception):
    """The key is unknown, expired or revoked."""


@dataclass(frozen=True)
class Snapshot:
    key_id: int | None
    actor: str
    key_limits: Limits
    project: ProjectRules
    policy: Policy
    policy_version: int
    engine: Engine


class _Held(NamedTuple):
    snapshot: Snapshot
    revision: int
    expires: float
    prefix: str


_by_key: LRUCache[bytes, _Held] = LRUCache(10_000)
_engines: LRUCache[int, tuple[int, Engine]] = LRUCache(1000)  # by project, with its version's id
_lock = threading.Lock()
_building: dict[int, threading.Lock] = {}  # one each, so no project waits for another's lists


def cached_snapshot(key: str) -> Snapshot | None:
    """Never blocks. None means that `load_snapshot` has to decide."""
    with _lock:
        held = _by_key.get(_slot(key))
    if held is None or held.revision != watcher.known() or held.expires <= time.time():
        return None
    note_use(ApiKey, held.prefix)
    return held.snapshot


def load_snapshot(key: str) -> Snapshot:
    if not SHAPE.fullmatch(key):
        raise InvalidKeyError
    try:
        revision = watcher.current()  # first, so that a change during the load is not missed
        return cached_snapshot(key) or _load(key, revision)
    finally:
        if not connection.in_atomic_block:
            close_old_connections()


def project_snapshot(project: Project) -> Snapshot:
    """For commands and pages, which have no key."""
    version = live_version(policy_of(project))
    engine = engine_for(project.pk, version)
    return Snapshot(None, "", Limits(), rules_of(project), engine.policy, version.number, engine)


def engine_for(project_id: int, version: PolicyVersion) -> Engine:
    """Kept, and built by one thread only, since long lists take seconds to build."""
    with _lock:
        building = _building.setdefault(project_id, threading.Lock())
    with building:
        with _lock:
            kept = _engines.get(project_id)
        if kept and kept[0] == version.pk:
            return kept[1]
        engine = Engine(read_version(version), project_secret(project_id), shared_cache())
        if not version.is_draft:
            with _lock:
                _engines[project_id] = version.pk, engine
        return engine


def project_secret(project_id: int) -> bytes:
    return keyed_hash("engine", str(project_id).encode())


def _load(key: str, revision: int) -> Snapshot:
    row = find_active(ApiKey._base_manager.select_related("project__tenant"), key)
    if row is None:
        with _lock:
            _by_key.pop(_slot(key), None)
        raise InvalidKeyError
    limits = Limits(row.requests_per_minute, row.tokens_per_minute)
    snapshot = replace(
        project_snapshot(row.project), key_id=row.pk, actor=f"key:{row.prefix}", key_limits=limits
    )
    expires = row.expires_at.timestamp() if row.expires_at else math.inf
    with _lock:
        _by_key[_slot(key)] = _Held(snapshot, revision, expires, row.prefix)
    note_use(ApiKey, row.prefix)
    return snapshot


def _slot(key: str) -> bytes:
    return hashlib.sha256(key.encode(errors="replace")).digest()
