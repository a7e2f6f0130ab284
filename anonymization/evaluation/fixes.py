"""From a mistake to a list entry in the policy's draft, and from a measured draft to live."""

from functools import cached_property

from django.core.exceptions import ValidationError
from django.db import transaction
from django_scopes import scope

from anonymization.engine.finds import DENY_LIST, Find
from anonymization.engine.trimming import trim
from anonymization.evaluation.measurements import live_equals
from anonymization.evaluation.models import Corpus, Mistake, Run
from anonymization.evaluation.runs import runs, start_run
from anonymization.evaluation.storage import open_document
from anonymization.models import PolicyVersion
from anonymization.policies import drafts, versions
from anonymization.policies.lists import identity
from anonymization.policies.versions import Entry
from audit.actor import Actor
from tenants.access import Permission, require
from tenants.changes import reloaded
from tenants.models import Project


class Draft:
    """The open draft of the policy that a run's project has now, if there is one."""

    def __init__(self, run: Run) -> None:
        self.policy = versions.policy_of(run.project)
        self.version = drafts.open_draft(self.policy)
        self.is_measured = (
            run.status == Run.Status.DONE
            and run.version == self.version
            and run.version.number == self.policy.version
        )

    @cached_property
    def entries(self) -> list[Entry]:
        return versions.draft_entries(self.version) if self.version else []

    def holds(self, mistake: Mistake, value: str) -> bool:
        entry = entry_for(mistake, value)
        return (entry.kind, identity(entry)) in self._identities

    @cached_property
    def _identities(self) -> set[tuple[str, str]]:
        return {(entry.kind, identity(entry)) for entry in self.entries}


def entry_for(mistake: Mistake, value: str) -> Entry:
    """A missed name goes on the list without its title, so that it matches with any other."""
    value = " ".join(value.split())
    if mistake.kind == Mistake.Kind.FALSE_FIND:
        return Entry("allow", value)
    match trim(value, Find(0, len(value), mistake.type, 1.0, "")):
        case [name] if mistake.type == "PERSON":
            value = value[name.start : name.end]
    return Entry("deny", value, mistake.type)


def fix_in_draft(mistake: Mistake, actor: Actor) -> Entry:
    """Denies a missed value or allows a false find. Refuses where that would change nothing."""
    run = mistake.run
    require(actor, run.corpus.tenant, Permission.CONFIGURE)
    with scope(tenant=run.corpus.tenant):
        policy = versions.policy_of(run.project)
        _check_that_it_helps(mistake, versions.live_version(policy))
        value = open_document(mistake.document).text[mistake.start : mistake.end]
        drafts.add_to_draft(policy, actor, entry := entry_for(mistake, value))
    return entry


def run_draft(corpus: Corpus, project: Project, actor: Actor) -> Run:
    """Also runs the live version, unless it has been run on these very documents."""
    with scope(tenant=corpus.tenant):
        policy = versions.policy_of(project)
        draft = drafts.current_draft(policy, actor)
        live_runs = runs(corpus.tenant).filter(
            corpus=corpus,
            revision=reloaded(corpus).revision,
            project=project,
            version__in=live_equals(policy.pk),
            status__in=[Run.Status.RUNNING, Run.Status.DONE],
        )
        if not live_runs.exists():
            start_run(corpus, project, actor)
        return start_run(corpus, project, actor, draft)


def publish_measured(run: Run, actor: Actor) -> PolicyVersion:
    """Publishes exactly what the run measured, or nothing."""
    require(actor, run.corpus.tenant, Permission.CONFIGURE)
    with transaction.atomic(), scope(tenant=run.corpus.tenant):
        draft = Draft(run)
        if not draft.is_measured:
            raise ValidationError(
                "This run did not measure the draft as it stands now. Run the draft, then publish."
            )
        drafts.publish_draft(draft.policy, actor, seen=run.version)
        return versions.live_version(draft.policy)


def _check_that_it_helps(mistake: Mistake, live: PolicyVersion) -> None:
    if mistake.recognizer == DENY_LIST:
        raise ValidationError("The deny list masks this value. Remove its entry there.")
    action = versions.without_lists(live).action(mistake.type)
    if mistake.kind == Mistake.Kind.MISS and not action.replaces:
        raise ValidationError(
            f"The policy's action for {mistake.type} is {action}, which sends even a listed value"
            " in clear. Change the action."
        )
