"""The playground. A pasted text is in the request and its answer, and nowhere else."""

import time
from collections.abc import AsyncIterator, Mapping
from contextlib import aclosing
from functools import partial
from typing import Annotated, Any, Literal

import orjson
from asgiref.sync import async_to_sync
from django.core.exceptions import ValidationError
from django.db import connection
from django.http import StreamingHttpResponse
from pydantic import BaseModel, Field

from allonym.console.pages import JsonPage, Page
from allonym.console.playground.samples import SAMPLES
from allonym.console.playground.scanning import scan
from allonym.console.policies.base import type_names
from allonym.console.rows import RowPage
from allonym.console.site import site
from allonym.console.trail_links import trail_url
from allonym.relay import in_process, pool
from allonym.relay.errors import Refusal
from anonymization.engine.errors import EngineError
from anonymization.outlook import outlook
from anonymization.policies import lists, versions
from anonymization.policies.versions import Entry
from anonymization.snapshots import Snapshot, project_snapshot
from audit.actor import Actor
from tenants.access import Permission
from tenants.changes import tier_name
from tenants.models import Project

MAX_CHARACTERS = 200_000


class Playground(Page):
    template_name = "console/playground.html"
    title = "Playground"
    needs = Permission.CONFIGURE

    def context(self) -> dict[str, Any]:
        projects = list(Project.objects.all())
        if not projects:
            return {}
        asked = self.request.GET.get("project")
        masking = min(projects, key=lambda project: project.privileged)
        project = next((project for project in projects if project.slug == asked), masking)
        policy = versions.policy_of(project)
        users = versions.projects_of(policy).count()
        order = ["masked", "verbatim", "refused"]
        models = sorted(outlook(project), key=lambda m: (order.index(m.fate), "*" in m.name))
        return {
            "projects": projects,
            "project": project,
            "policy": policy,
            "models": [model.name for model in models],
            "samples": SAMPLES,
            "types": type_names(versions.live_version(policy)),
            "reach": f"This changes the policy {policy} at once"
            + (f", for all {users} projects that use it." if users > 1 else "."),
        }


class Question(BaseModel):
    text: Annotated[str, Field(max_length=MAX_CHARACTERS)]
    model: Annotated[str, Field(max_length=200)] = ""


class Scan(RowPage[Project], JsonPage):
    model = Project
    body_class = Question

    def answer(self, body: Question) -> Mapping[str, Any]:
        snapshot = project_snapshot(self.row)
        route = snapshot.project.route(body.model)
        model = next((m for m in outlook(self.row) if route and m.name == route.name), None)
        work = partial(scan, snapshot.engine, model, body.text)
        started = time.perf_counter()
        try:
            result = async_to_sync(pool.run)(work, len(body.text))
        except (EngineError, Refusal) as error:
            raise ValidationError(f"{error} A call would be refused.") from None
        return result | {"milliseconds": round((time.perf_counter() - started) * 1000)}


class Correction(BaseModel):
    kind: Literal["allow", "deny"]
    value: str
    type: str = ""
    remove: bool = False


class Correct(RowPage[Project], JsonPage):
    model = Project
    body_class = Correction

    def answer(self, body: Correction) -> Mapping[str, Any]:
        policy, actor = versions.policy_of(self.row), self.request.actor
        entry = lists.checked(Entry(body.kind, body.value, body.type))
        if body.remove:
            entries = versions.entries_of(versions.live_version(policy), entry.kind)
            ids = [e.id for e in entries if e.id and lists.identity(e) == lists.identity(entry)]
            if not ids:
                raise ValidationError(
                    "The list spells it differently. Remove it on the list's page."
                )
            counts = lists.remove_entries(policy, actor, ids)
        else:
            counts = lists.add_entries(policy, actor, [entry])
        # An entry that only changed its type was there before, so removing it would not undo that.
        return {"changed": any(counts), "undoable": not all(counts), "version": policy.version}


class Answer(RowPage[Project], JsonPage):
    """A real call, through the relay's own code and into the audit trail, as lines of JSON."""

    model = Project
    body_class = Question

    def answer(self, body: Question) -> StreamingHttpResponse:
        items = _items(project_snapshot(self.row), self.request.actor, body)
        if not connection.in_atomic_block:
            connection.close()  # a stream holds no connection
        headers = {"X-Accel-Buffering": "no"}
        return StreamingHttpResponse(items, "application/x-ndjson", headers=headers)


async def _items(snapshot: Snapshot, actor: Actor, question: Question) -> AsyncIterator[bytes]:
    def line(**item: str) -> bytes:
        return orjson.dumps(item) + b"\n"

    yield line(trail=trail_url(request_id=actor.request_id))
    async with aclosing(in_process.chat(snapshot, actor, question.model, question.text)) as items:
        async for item in items:
            if "text" in item:
                yield line(text=item["text"])
            elif "error" in item:
                yield line(error=str(item["error"].get("message") or "The provider failed."))
            elif route := _route(item["headers"]):
                yield line(route=route)


def _route(headers: Mapping[str, str]) -> str:
    named = {name.lower().removeprefix("x-allonym-"): value for name, value in headers.items()}
    if "provider" not in named:
        return ""
    how = "masked" if named["anonymized"] == "true" else "verbatim"
    return f"Sent {how} to {named['provider']}, {tier_name(int(named['tier']))}."


site.add_page("playground/", Playground, "playground")
site.add_page("playground/<int:pk>/scan/", Scan, "playground_scan")
site.add_page("playground/<int:pk>/correct/", Correct, "playground_correct")
site.add_page("playground/<int:pk>/answer/", Answer, "playground_answer")
