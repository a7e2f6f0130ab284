"""What a policy's pages share."""

from functools import cached_property
from typing import Any

from django import forms

from allonym.console.pages import Link, url
from allonym.console.rows import RowPage
from anonymization.engine.entity_types import BUILT_IN
from anonymization.engine.policy import DenyEntry
from anonymization.models import PolicyVersion, StoredPolicy
from anonymization.policies import versions
from tenants.access import Permission

ROUTE = "anonymization/storedpolicy/<int:pk>"
DEFAULT_TYPE: str = DenyEntry.model_fields["type"].default


class PolicyPage(RowPage[StoredPolicy]):
    """One with no title of its own is a tab of the policy."""

    model = StoredPolicy

    @cached_property
    def live(self) -> PolicyVersion:
        return versions.live_version(self.row)

    def get_tabs(self) -> list[Link]:
        if self.title:
            return []
        pk = self.row.pk
        confidential = [
            ("Deny list", url("policy_list", pk, "deny")),
            ("Allow list", url("policy_list", pk, "allow")),
            ("Recognizers", url("policy_recognizers", pk)),
        ]
        return [
            ("Settings", self.row_link[1]),
            *(confidential if self.may(Permission.READ_CONFIDENTIAL) else []),
            ("Versions", url("policy_versions", pk)),
        ]

    def context(self) -> dict[str, Any]:
        return {"policy": self.row, "projects": versions.projects_of(self.row)}


def own_types(version: PolicyVersion) -> set[str]:
    return versions.listed_types(version) | versions.without_lists(version).own_types


def type_names(version: PolicyVersion) -> list[str]:
    """What to offer where a type is asked for."""
    return list(dict.fromkeys([DEFAULT_TYPE, *BUILT_IN, *sorted(own_types(version))]))


def type_name(typed: str) -> str:
    """A type as people type it, "client code", in the form that a policy holds."""
    return "_".join(typed.upper().replace("-", " ").split())


class TypeField(forms.CharField):
    """Suggests the page's `#types` list, and takes a new name too."""

    def __init__(self, **options: Any) -> None:
        widget = forms.TextInput({"list": "types", "autocomplete": "off"})
        super().__init__(label="Type", max_length=40, widget=widget, **options)

    def to_python(self, value: Any) -> str:
        return type_name(super().to_python(value) or "")
