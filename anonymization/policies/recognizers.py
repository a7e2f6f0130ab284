"""Changing a policy's patterns, GLiNER models and Presidio servers."""

from collections.abc import Iterable

import orjson
from django.core.exceptions import ValidationError

from anonymization.engine.deadline import Deadline
from anonymization.engine.errors import DetectionError
from anonymization.engine.normalizing import normalize
from anonymization.engine.policy import Gliner, Pattern, RemoteAnalyzer
from anonymization.models import ApprovedModel, RecognizerConfig, StoredPolicy
from anonymization.policies.editing import Change, editing
from anonymization.policies.rows import Vault, rows_of
from anonymization.policies.versions import Recognizer, recognizer_of
from audit.actor import Actor
from tenants.access import Permission, is_platform_admin, require
from tenants.changes import Saved, changing, record_change, validate
from tenants.providers import checked_url

MAX_RECOGNIZERS = 200


def save_recognizer(
    policy: StoredPolicy, actor: Actor, config: Recognizer, *, replacing: int | None = None
) -> Saved:
    """`replacing` is a row's id. A server keeps its key while it keeps its address."""
    with editing(policy, actor) as change:
        old = _live(change, replacing) if replacing else None
        if old and isinstance(config, RemoteAnalyzer) and not config.key.get_secret_value():
            was = recognizer_of(old)
            if isinstance(was, RemoteAnalyzer) and was.url == config.url.rstrip("/"):
                config = config.model_copy(update={"key": was.key})
        digests = add(change, [config])
        if old and old.digest not in digests:
            change.removed.append(old)
    return change.saved


def remove_recognizer(policy: StoredPolicy, actor: Actor, row_id: int) -> Saved:
    with editing(policy, actor) as change:
        change.removed.append(_live(change, row_id))
    return change.saved


def add(change: Change, configs: Iterable[Recognizer], *, from_file: bool = False) -> set[str]:
    """Returns the digests of all the configs given."""
    policy, digests, vault = change.policy, set(), Vault(change.policy.pk)
    present = set(rows_of(RecognizerConfig, change.base).values_list("digest", flat=True))
    for config in map(tidied, configs):
        kind, text = _stored_form(config)
        digests.add(digest := vault.digest(kind, text))
        if digest not in present:
            present.add(digest)
            check_recognizer(config, change.actor)
            row = RecognizerConfig(policy=policy, kind=kind, digest=digest, from_file=from_file)
            row.type, row.encrypted = getattr(config, "type", ""), vault.seal(text)
            change.added.append(row)
    if len(present) > MAX_RECOGNIZERS:
        raise ValidationError(f"A policy holds up to {MAX_RECOGNIZERS} patterns and recognizers.")
    if from_file:
        rows_of(RecognizerConfig, change.base).filter(digest__in=digests).update(from_file=True)
    return digests


def tidied(config: Recognizer) -> Recognizer:
    if isinstance(config, RemoteAnalyzer):
        return config.model_copy(update={"url": checked_url("url", config.url)})
    return config


def try_pattern(pattern: Pattern, text: str) -> list[tuple[int, int]]:
    """Where it matches, read as the engine reads: normalized, and under the time limit."""
    from anonymization.engine.recognizers.patterns import pattern_recognizer

    _check_pattern(pattern)
    copy = normalize(text)
    try:
        finds = pattern_recognizer(pattern).scan([copy.text], Deadline())[0]
    except DetectionError:
        raise ValidationError({"regex": "The pattern takes too long on this text."}) from None
    return [copy.original_span(find.start, find.end) for find in finds]


def _check_pattern(pattern: Pattern) -> None:
    # Imported late, because it brings in Presidio, which would slow every command.
    from anonymization.engine.recognizers.patterns import check_pattern

    try:
        check_pattern(pattern)
    except ValueError as error:
        raise ValidationError({"regex": str(error)}) from None


def check_recognizer(config: Recognizer, actor: Actor) -> None:
    """A platform administrator who adds a GLiNER model approves it by that."""
    if isinstance(config, Pattern):
        _check_pattern(config)
    elif isinstance(config, Gliner):
        model = {"model": config.model, "revision": config.revision}
        validate(ApprovedModel(**model), list(model))
        if not ApprovedModel.objects.filter(**model).exists():
            if not is_platform_admin(actor):
                raise ValidationError(
                    {"model": "A platform administrator must approve this model."}
                )
            approve_model(ApprovedModel(**model), actor)
    else:
        require(actor, None, Permission.PLATFORM)


def approve_model(model: ApprovedModel, actor: Actor) -> Saved:
    with changing(actor, None, Permission.PLATFORM):
        validate(model, ["model", "revision"])
        if ApprovedModel.objects.filter(model=model.model, revision=model.revision).exists():
            raise ValidationError({"model": "This model is approved already."})
        model.save()
        after = {"model": str(model)}
        return record_change(
            actor, "gliner_model", model.pk, None, after, tenant=None, name=str(model)
        )


def withdraw_model(model: ApprovedModel, actor: Actor) -> None:
    """Policies that hold it keep it; none can add it any more."""
    with changing(actor, None, Permission.PLATFORM):
        before = {"model": str(model)}
        record_change(actor, "gliner_model", model.pk, before, None, tenant=None, name=str(model))
        model.delete()


def _live(change: Change, row_id: int) -> RecognizerConfig:
    if row := rows_of(RecognizerConfig, change.base).filter(pk=row_id).first():
        return row
    raise ValidationError("This recognizer is no longer in the policy.")


def _stored_form(config: Recognizer) -> tuple[str, str]:
    fields = config.model_dump(mode="json")
    if isinstance(config, RemoteAnalyzer):
        fields["key"] = config.key.get_secret_value()
    try:
        return fields.get("kind", "pattern"), orjson.dumps(fields).decode()
    except TypeError:
        raise ValidationError("This holds a character that is not text.") from None
