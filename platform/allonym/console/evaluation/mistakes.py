from collections.abc import Mapping
from typing import Any

from django.db.models import QuerySet
from django.http import Http404
from django.shortcuts import get_object_or_404

from allonym.console.evaluation.bases import OfRun, page_of
from allonym.console.pages import Action, url
from anonymization.engine.vocabulary import is_common
from anonymization.evaluation import fixes, mistakes
from anonymization.evaluation.measurements import comparable_runs
from anonymization.evaluation.models import Mistake, Run
from tenants.access import Permission

_CHANGES_SHOWN = 10


class Misses(OfRun):
    template_name = "console/evaluation/mistakes.html"
    needs = Permission.READ_CONFIDENTIAL
    kind = Mistake.Kind.MISS
    lead = (
        "Labelled values of which at least one word would reach the provider in clear, the most"
        " frequent first. Denying one masks it from then on, wherever it stands."
    )

    def context(self) -> Mapping[str, Any]:
        query, rows = self.request.GET, self.run.mistakes.filter(kind=self.kind)
        types = sorted(rows.values_list("type", flat=True).distinct())
        if query.get("type") in types:
            rows = rows.filter(type=query["type"])
        example = query.get("like", "")
        if is_one_value := example.isdecimal() and len(example) < 18:
            rows = rows.filter(digest=get_object_or_404(self.run.mistakes, pk=example).digest)
        page = page_of(self, mistakes.each(rows) if is_one_value else mistakes.by_value(rows))
        draft = fixes.Draft(self.run)
        return {
            "run": self.run,
            "page": page,
            "examples": [(x, draft.holds(x.mistake, x.value)) for x in mistakes.in_context(page)],
            "types": types,
            "is_one_value": is_one_value,
            "draft": draft,
        }


class FalseFinds(Misses):
    kind = Mistake.Kind.FALSE_FIND
    lead = (
        "Masked text that the corpus does not label, the most frequent first. Allowing one sends"
        " it in clear from then on, so correct the document instead if its label is missing."
    )


class Fix(OfRun, Action):
    def mistake(self) -> Mistake:
        return get_object_or_404(self.run.mistakes, pk=self.kwargs["mistake"])

    def act(self) -> str:
        entry = fixes.fix_in_draft(self.mistake(), self.request.actor)
        if entry.kind == "allow":
            return "The draft allows this value."
        everyday = " It is an everyday word, so it may mask too much." * is_common(entry.value)
        return f"The draft denies this value as {entry.type}.{everyday}"

    def destination(self) -> str:
        mistake = self.mistake()
        name = "run_misses" if mistake.kind == Mistake.Kind.MISS else "run_false_finds"
        return f"{url(name, self.run.pk)}?{self.request.GET.urlencode()}#m{mistake.pk}"


class ComparisonPage(OfRun):
    template_name = "console/evaluation/comparison.html"
    needs = Permission.READ_CONFIDENTIAL

    def context(self) -> Mapping[str, Any]:
        others: list[Run] = list(comparable_runs(self.run).defer("counts")[:50])
        chosen = (other for other in others if str(other.pk) == self.request.GET.get("with"))
        before = next(chosen, self.baseline or next(iter(others), None))
        if before is None or self.run.status != Run.Status.DONE:
            raise Http404
        now, then = self.run.figures, before.figures
        changes = mistakes.changes(before, self.run)
        return {
            "run": self.run,
            "before": before,
            "others": others,
            "rates": [
                ("Leak rate", then.total.leaks, now.total.leaks, -1),
                *(
                    (name, then.types[name].leaks, row.leaks, -1)
                    for name, row in now.types.items()
                    if row.leaks and name in then.types
                ),
                ("Over-masking", then.over_masking, now.over_masking, -1),
                ("Documents with no leak", then.clean_documents, now.clean_documents, 1),
            ],
            "changes": [
                _change("Leaks closed", "good", changes.closed_leaks),
                _change("New leaks", "bad", changes.new_leaks),
                _change("False finds gone", "good", changes.gone_false_finds),
                _change("New false finds", "bad", changes.new_false_finds),
            ],
            "draft": fixes.Draft(self.run),
        }


def _change(title: str, tone: str, rows: QuerySet[Mistake]) -> dict[str, Any]:
    examples = mistakes.in_context(mistakes.by_value(rows)[:_CHANGES_SHOWN])
    count = rows.count()
    more = count - sum(example.times for example in examples)
    return {"title": title, "tone": tone, "count": count, "examples": examples, "more": more}
