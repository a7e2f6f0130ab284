from collections.abc import Mapping
from typing import Any

from allonym.console.evaluation.bases import OfRun
from allonym.console.pages import Action, url
from anonymization.engine.vocabulary import is_common
from anonymization.evaluation import fixes
from anonymization.policies import drafts
from anonymization.policies.versions import policy_of, projects_of
from tenants.access import Permission


class Entries(OfRun):
    template_name = "console/evaluation/draft.html"
    title = "The draft"
    needs = Permission.CONFIGURE

    def context(self) -> Mapping[str, Any]:
        draft = fixes.Draft(self.run)
        return {
            "run": self.run,
            "draft": draft,
            "entries": [(e, e.kind == "deny" and is_common(e.value)) for e in draft.entries],
            "projects": [str(project) for project in projects_of(draft.policy)],
        }


class Remove(OfRun, Action):
    def act(self) -> str:
        seen, position = self.kwargs["draft"], self.kwargs["position"]
        drafts.remove_from_draft(policy_of(self.run.project), self.request.actor, seen, position)
        return "The entry was taken out of the draft."

    def destination(self) -> str:
        return url("run_draft_entries", self.run.pk)


class Discard(OfRun, Action):
    def act(self) -> str:
        drafts.discard_draft(policy_of(self.run.project), self.request.actor)
        return "The draft was discarded."

    def destination(self) -> str:
        return url("run", self.run.pk)


class Publish(OfRun, Action):
    def act(self) -> str:
        return f"Version {fixes.publish_measured(self.run, self.request.actor).number} is live."

    def destination(self) -> str:
        return url("run", self.run.pk)
