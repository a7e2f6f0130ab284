"""Pages about one row, which the URL names by its id."""

from functools import cached_property
from typing import Any, Generic, TypeVar, cast

from django.db.models import Model, QuerySet
from django.shortcuts import get_object_or_404
from django.urls import NoReverseMatch

from allonym.console.model_admin import ConsoleAdmin
from allonym.console.pages import FormPage, Link, Page, url
from allonym.console.site import site

M = TypeVar("M", bound=Model)


class RowPage(Page, Generic[M]):
    """A row of another tenant is not found."""

    model: type[M]

    def admit(self) -> None:
        if "pk" in self.kwargs:
            self.row = self.fetch()

    def rows(self) -> QuerySet[M]:
        return self.model._default_manager.all()

    def fetch(self) -> M:
        return get_object_or_404(self.rows(), pk=self.kwargs["pk"])

    @cached_property
    def row(self) -> M:
        return self.fetch()

    def own_url(self, name: str, *args: object) -> str:
        return url(f"{self.model._meta.app_label}_{self.model._meta.model_name}_{name}", *args)

    @property
    def list_link(self) -> Link:
        listing = cast(ConsoleAdmin, site.get_model_admin(self.model))
        return listing.get_title(), self.own_url("changelist")

    @property
    def row_link(self) -> Link:
        return str(self.row), self.own_url("change", self.row.pk)

    def get_crumbs(self) -> list[Link]:
        """A page with a title of its own lies below its row's."""
        below_row = self.title and "pk" in self.kwargs
        return [self.list_link, self.row_link] if below_row else [self.list_link]

    def get_title(self) -> str:
        return self.title or str(self.row)


class EditPage(RowPage[M], FormPage):
    """Adds a row or changes one, through a ModelForm."""

    @property
    def adding(self) -> bool:
        return "pk" not in self.kwargs

    def new(self) -> M:
        return self.model()

    def get_title(self) -> str:
        return f"Add {self.model._meta.verbose_name}" if self.adding else super().get_title()

    def form_arguments(self) -> dict[str, Any]:
        # A form writes into its instance even when it is refused, so it gets one of its own.
        return {"instance": self.new() if self.adding else self.fetch()}

    def delete_url(self) -> str:
        try:
            return "" if self.adding else self.own_url("delete", self.row.pk)
        except NoReverseMatch:
            return ""
