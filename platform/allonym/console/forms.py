"""What the console's forms are laid out with."""

from collections.abc import Mapping, Sequence
from datetime import UTC, datetime, time
from typing import Any, NamedTuple

from django import forms
from django.utils.text import slugify

from tenants.models.base import TIER_CHOICES


class Section(NamedTuple):
    """A card of fields. One that names a field which the form lacks just leaves it out."""

    title: str
    fields: Sequence[str]
    note: str = ""
    folded: bool = False


def bind_sections(form: forms.BaseForm, sections: Sequence[Section]) -> list[dict[str, Any]]:
    bound = []
    for section in sections or [Section("", list(form.fields))]:
        if fields := [form[name] for name in section.fields if name in form.fields]:
            has_errors = any(field.errors for field in fields)
            bound.append(section._asdict() | {"fields": fields, "has_errors": has_errors})
    return bound


def side_by_side(form: forms.BaseForm, *names: str) -> None:
    for name in names:
        if name in form.fields:
            form.fields[name].widget.attrs["data-half"] = True


class Cards(forms.RadioSelect):
    """Choices as cards, each with a line that says what it means."""

    def __init__(self, meanings: Mapping[Any, str] | None = None, columns: str = "") -> None:
        super().__init__(attrs={"data-columns": columns or False})
        self.meanings = {str(value): meaning for value, meaning in (meanings or {}).items()}

    def create_option(self, name: str, value: Any, *args: Any, **kwargs: Any) -> dict[str, Any]:
        option = super().create_option(name, value, *args, **kwargs)
        return option | {"meaning": self.meanings.get(str(value), "")}


class CheckCards(Cards, forms.CheckboxSelectMultiple):
    input_type = "checkbox"
    option_template_name = forms.CheckboxSelectMultiple.option_template_name


class Lines(forms.CharField):
    """One value on each line, as a list."""

    def __init__(self, *, rows: int = 3, placeholder: str = "", **options: Any) -> None:
        widget = forms.Textarea({"rows": rows, "placeholder": placeholder, "spellcheck": "false"})
        super().__init__(widget=widget, **options)

    def prepare_value(self, value: Any) -> Any:
        return "\n".join(value) if isinstance(value, list | tuple) else value

    def clean(self, value: Any) -> list[str]:
        return [line.strip() for line in super().clean(value).splitlines() if line.strip()]


class Expiry(forms.DateField):
    """A day, which cleans to its last second."""

    def __init__(self) -> None:
        super().__init__(
            label="Works until",
            required=False,
            help_text="The end of that day, in UTC. Empty: until it is revoked.",
            widget=forms.DateInput({"type": "date"}, format="%Y-%m-%d"),
        )

    def clean(self, value: Any) -> datetime | None:
        day = super().clean(value)
        return datetime.combine(day, time(23, 59, 59), UTC) if day else None


def tier_field(label: str, help_text: str, *, required: bool = True) -> forms.TypedChoiceField:
    return forms.TypedChoiceField(
        label=label,
        help_text=help_text,
        choices=TIER_CHOICES,
        coerce=int,
        empty_value=None,
        required=required,
        widget=Cards(),
    )


class SlugFromName(forms.ModelForm):  # type: ignore[type-arg]
    """A slug never changes. Left empty on a new row, it is made from the name."""

    def __init__(self, **options: Any) -> None:
        super().__init__(**options)
        self.fields["name"].required = self.instance.pk is None or self.fields["name"].required
        self.fields["name"].widget.attrs["autofocus"] = self.instance.pk is None
        self.fields["slug"].required = False
        self.fields["slug"].disabled = self.instance.pk is not None
        self.fields["slug"].widget.attrs["placeholder"] = "made from the name"
        side_by_side(self, "name", "slug")

    def clean_slug(self) -> str:
        slug: str = self.cleaned_data["slug"]
        name = self.cleaned_data.get("name", "")
        return slug or slugify(name.replace("ß", "ss"))[:50].strip("-_")
