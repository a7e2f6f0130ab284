"""Conversation memory: which threads are kept, and erasing them. No page shows a value."""

from typing import Any

from django import forms
from django.contrib import admin
from django.http import HttpResponse

from allonym.console.model_admin import ConsoleAdmin
from allonym.console.pages import ConfirmPage
from allonym.console.rows import RowPage
from allonym.console.site import site
from allonym.templatetags.console import ago
from anonymization.memory.erasure import erase
from anonymization.memory.threads import digests_of
from anonymization.models import Thread
from tenants.models import Project


class EraseThread(RowPage[Thread], ConfirmPage):
    model = Thread
    submit = "Erase"

    def get_title(self) -> str:
        return f"Erase {self.row}"

    def consequence(self) -> str:
        return (
            f"Its {self.row.size} placeholders in {self.row.project} can never be restored again."
        )

    def save(self, form: forms.Form) -> HttpResponse:
        erase(self.row, self.request.actor)
        return self.done("The thread is erased.", self.list_link[1])


@admin.register(Thread, site=site)
class ThreadAdmin(ConsoleAdmin):
    pages = {"change": EraseThread}
    title = "Conversations"
    lead = (
        "Each thread keeps one conversation's placeholders, encrypted. Its id is not stored, so "
        "search by the whole id that your application gave it. Open one to erase it."
    )
    icon = "forum"
    when_empty = "One is kept when a policy turns conversation memory on and a call names it."
    list_display = ["name", "project", "size", "started", "expires"]
    list_select_related = ["project"]
    search_fields = ["digest"]
    ordering = ["-id"]

    def get_search_results(
        self, request: object, queryset: Any, search_term: str
    ) -> tuple[Any, bool]:
        if term := search_term.strip():
            digests = digests_of(Project.objects.values_list("pk", flat=True), term)
            queryset = queryset.filter(digest__in=digests)
        return queryset, False

    @admin.display(description="Hash of its id")
    def name(self, thread: Thread) -> str:
        return thread.digest[:12]

    @admin.display(description="Started", ordering="created_at")
    def started(self, thread: Thread) -> str:
        return ago(thread.created_at)

    @admin.display(description="Expires", ordering="expires_at")
    def expires(self, thread: Thread) -> str:
        return ago(thread.expires_at)
