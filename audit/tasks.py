from collections.abc import Sequence
from typing import Any

from celery import shared_task

from audit import verifications
from audit.actor import Actor
from audit.seals import seal_all
from audit.signing import Signed


@shared_task(name="audit.seal")  # type: ignore[untyped-decorator]
def seal() -> None:
    seal_all()


@shared_task(name="audit.verify")  # type: ignore[untyped-decorator]
def verify(tenant: str, actor: list[str], checkpoints: list[list[Any]]) -> None:
    verifications.run_claimed(tenant, Actor(*actor), [Signed(*each) for each in checkpoints])


def start_verification(tenant: str, actor: Actor, checkpoints: Sequence[Signed] = ()) -> bool:
    """Verifies a small trail at once, and hands a large one to a worker. False if one is busy."""
    if verifications.is_quick(tenant):
        verifications.verify(tenant, actor, checkpoints=checkpoints)
        return True
    if not verifications.claim(tenant):
        return False
    who = [actor.name, actor.ip_address, actor.user_agent, actor.request_id]
    try:
        verify.delay(tenant, who, [list(each) for each in checkpoints])
    except Exception:
        verifications.release(tenant)
        raise
    return True
