"""A request's path through the relay."""

import asyncio
from functools import partial

from allonym.relay import limits, outgoing, pool
from allonym.relay.attempt import Attempt, Unavailable
from allonym.relay.caller import Caller
from allonym.relay.dialects.base import Dialect
from allonym.relay.errors import Refusal, as_refusal
from allonym.relay.reply import Reply
from allonym.relay.request import Request, read_request
from allonym.relay.trail import Findings, Trail
from anonymization.engine.actions import Action
from anonymization.engine.document import dumps
from anonymization.engine.errors import BlockedEntityError
from anonymization.memory.threads import choose_thread
from tenants import tiers
from tenants.routing import Target

_PARSED_ON_THE_LOOP = 256 << 10  # bytes


async def relay(
    dialect: Dialect, caller: Caller, raw: bytes, reply: Reply, model: str = ""
) -> None:
    """Always ends in a reply. Cancelling it cancels detection and the provider's call."""
    trail = Trail(caller, dialect.name)
    try:
        request = await _admit(dialect, caller, raw, model, trail)
        targets = await _targets(request, trail)
        for position, target in enumerate(targets, start=1):
            prepared = await _prepare(request, target, trail)
            await trail.before_attempt(unscanned=prepared.unscanned[:100])
            try:
                return await Attempt(caller, request, target, prepared, trail, reply).run()
            except Unavailable as failure:
                if position == len(targets):
                    await failure.answer()
    except Exception as error:
        await refuse(error, dialect, trail, reply)


async def refuse(error: Exception, dialect: Dialect, trail: Trail | None, reply: Reply) -> None:
    refusal = as_refusal(error)
    if trail:
        await trail.refused(refusal)
    await reply.whole(refusal.status, refusal.headers, dumps(dialect.error(refusal)))


async def _admit(dialect: Dialect, caller: Caller, raw: bytes, model: str, trail: Trail) -> Request:
    snapshot = caller.snapshot
    await limits.admit(snapshot, len(raw) // limits.BYTES_PER_TOKEN)
    read = partial(read_request, dialect, snapshot, raw, model)
    request = (
        await pool.run(lambda _: read(), len(raw)) if len(raw) > _PARSED_ON_THE_LOOP else read()
    )
    controls = request.controls
    trail.marked_privileged, trail.loosened = controls.privileged, controls.loosened
    if controls.loosened and not snapshot.project.allow_opt_out:
        raise Refusal(
            "opt_out_not_allowed", "This project does not let a request turn masking off."
        )
    request.thread = await _thread(request, caller.headers.get("x-allonym-thread"))
    request.body.pop(dialect.turns, None)
    return request


async def _thread(request: Request, named: str | None) -> str | None:
    remembers = request.snapshot.policy.memory_ttl_seconds is not None
    state = request.dialect.state(request.body, remembers=remembers, named=named is not None)
    choose = partial(choose_thread, request.snapshot, state.thread or named, start=state.stored)
    return await asyncio.to_thread(choose, state.previous) if state.previous else choose()


async def _targets(request: Request, trail: Trail) -> list[Target]:
    """The route's targets that speak this dialect and lie within the floor in force."""
    project, policy, dialect = request.snapshot.project, request.snapshot.policy, request.dialect
    route = project.route(request.model)
    if route is None or not (route.name == request.model or request.has_plain_model_name):
        raise Refusal("model_not_found", "No such model. GET /v1/models lists those of this key.")
    trail.model = request.model
    targets = [target for target in route.targets if dialect.speaks in target.provider.speaks]
    if not targets:
        raise Refusal("model_not_found", f"No provider of this model speaks '{dialect.speaks}'.")
    trail.target = min(targets, key=lambda target: target.provider.tier)
    trail.floor = tiers.floor_in_force(project, *request.controls.floors)
    targets = tiers.admitted(project, dialect.candidates(targets, request.model), trail.floor)
    if {Action.BLOCK, Action.LOCAL_ONLY} & set(policy.actions.values()):
        trail.findings = await pool.run(partial(outgoing.survey, request), len(request.raw))
        if blocked := trail.findings.types(policy, Action.BLOCK):
            raise BlockedEntityError(blocked)
        targets = _kept_local(request, targets, trail)
    return targets


def _kept_local(request: Request, targets: list[Target], trail: Trail) -> list[Target]:
    if not trail.findings.types(request.snapshot.policy, Action.LOCAL_ONLY):
        return targets
    trail.floor = tiers.Floor(1, "local_only")
    return tiers.admitted(request.snapshot.project, targets, trail.floor)


async def _prepare(request: Request, target: Target, trail: Trail) -> outgoing.Outgoing:
    """Each target's own tier decides whether it gets masked text."""
    snapshot, controls = request.snapshot, request.controls
    # A caller who says "privileged" may not undo masking that the policy wants even at tier 1.
    honoured = snapshot.project.allow_opt_out or 1 not in snapshot.policy.apply_at_tiers
    reason = tiers.skip_reason(
        target.provider.tier,
        snapshot.policy.apply_at_tiers,
        privileged=snapshot.project.privileged or (controls.privileged and honoured),
        opted_out=controls.opted_out,
    )
    trail.target, trail.masked, trail.skip_reason = target, not reason, str(reason or "")
    if reason:
        trail.findings = trail.findings if trail.attempt == 1 else Findings()
        return await pool.run(lambda _: outgoing.verbatim(request, target), len(request.raw))
    prepared = await pool.run(partial(outgoing.masked, request, target), len(request.raw))
    trail.findings = prepared.findings
    _kept_local(request, [target], trail)  # a thread's or a proof's values show only now
    return prepared
