"""A project's own settings. `anonymization.projects` saves them together with its policy."""

from collections.abc import Iterator, Sequence

from django.core.exceptions import ValidationError

from audit.actor import Actor
from tenants.access import Permission
from tenants.changes import (
    Saved,
    changing,
    chosen,
    record_change,
    reloaded,
    require_confirmation,
    stored,
    tier_name,
    validate,
    values_of,
    write,
)
from tenants.models import Project
from tenants.models.projects import DEFAULT_FLOOR
from tenants.tiers import LOCATIONS

FIELDS = (
    "slug",
    "name",
    "privileged",
    "minimum_inference_tier",
    "acknowledge_verbatim_tier",
    "allowed_locations",
    "allow_opt_out",
    "end_user_header",
    "reference_header",
    "requests_per_minute",
    "tokens_per_minute",
)
CREDENTIAL_HEADERS = {"authorization", "proxy-authorization", "x-api-key", "api-key", "cookie"}


def save_settings(
    project: Project, actor: Actor, *, confirmed: bool, other_risks: Sequence[str] = ()
) -> Saved:
    with changing(actor, project.tenant, Permission.CONFIGURE):
        old = stored(project, "tenant", "slug")
        validate(project, FIELDS)
        if old is None and Project.objects.filter(slug=project.slug).exists():
            raise ValidationError({"slug": "The tenant already has a project with this slug."})
        project.allowed_locations = chosen(
            "allowed_locations", project.allowed_locations or [], LOCATIONS
        )
        _check_headers(project)
        _check_acknowledgement(project)
        risks = list(_risks(old, project))
        require_confirmation([*risks, *other_risks], confirmed)
        if project.acknowledge_verbatim_tier not in (None, old and old.acknowledge_verbatim_tier):
            risks.append(_verbatim(project))
        write(project, FIELDS)
        return _record(actor, project, old, project, risks)


def delete_project(project: Project, actor: Actor) -> None:
    """Its keys stop working. Its audit trail stays."""
    with changing(actor, project.tenant, Permission.CONFIGURE):
        project = reloaded(project)
        _record(actor, project, project, None)
        project.delete()


def _check_headers(project: Project) -> None:
    for field in ("end_user_header", "reference_header"):
        if getattr(project, field).lower() in CREDENTIAL_HEADERS:
            message = "This header carries a credential, which must stay out of the audit trail."
            raise ValidationError({field: message})


def _verbatim(project: Project) -> str:
    return (
        "A privileged project is never masked, so its text, names included, goes verbatim to "
        f"{tier_name(project.floor)}."
    )


def _check_acknowledgement(project: Project) -> None:
    if not project.privileged or project.floor == 1:
        # An acknowledgement that stayed would silently cover a later change.
        project.acknowledge_verbatim_tier = None
    elif project.acknowledge_verbatim_tier != project.floor:
        message = (
            f"{_verbatim(project)} To accept that, set acknowledge_verbatim_tier to "
            f"{project.floor}. Otherwise set minimum_inference_tier to 1."
        )
        error = ValidationError(message, code="acknowledgement_required")
        raise ValidationError({"acknowledge_verbatim_tier": error})


def _risks(old: Project | None, new: Project) -> Iterator[str]:
    """A privileged project's floor is not among them: it has its own acknowledgement."""
    if old and old.privileged and not new.privileged:
        yield "The project's calls will no longer be marked and handled as privileged."
    if not new.privileged and new.floor > (old.floor if old else DEFAULT_FLOOR):
        yield f"The project's text may then reach {tier_name(new.floor)}."
    if new.allow_opt_out and not (old and old.allow_opt_out):
        yield (
            "Any caller with a key may then switch masking off, and send names and identifiers "
            f"verbatim to {tier_name(new.floor)}."
        )
    was = (old and old.allowed_locations) or LOCATIONS
    if opened := [place for place in new.allowed_locations or LOCATIONS if place not in was]:
        yield f"The project's text may then go to providers hosted in: {', '.join(opened)}."


def _record(
    actor: Actor,
    project: Project,
    old: Project | None,
    new: Project | None,
    risks: Sequence[str] = (),
) -> Saved:
    return record_change(
        actor,
        "project",
        project.pk,
        values_of(old, (*FIELDS, "floor")),
        values_of(new, (*FIELDS, "floor")),
        tenant=project.tenant,
        project=project.slug,
        name=project.slug,
        risks=risks,
    )
