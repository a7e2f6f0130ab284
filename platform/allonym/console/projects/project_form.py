from typing import Any

from django import forms

from allonym.console.forms import CheckCards, Section, SlugFromName, side_by_side, tier_field
from anonymization.models import StoredPolicy
from tenants.models import Project
from tenants.models.projects import DEFAULT_FLOOR
from tenants.models.providers import LOCATION_CHOICES

_HEADERS = ["end_user_header", "reference_header"]
_LIMITS = ["requests_per_minute", "tokens_per_minute"]

SECTIONS = [
    Section("", ["name", "slug", "policy"]),
    Section("How far its text may go", ["privileged", "minimum_inference_tier"]),
    Section(
        "Locations and opting out",
        ["allowed_locations", "allow_opt_out"],
        "Where providers are hosted, and what callers may loosen",
        folded=True,
    ),
    Section("Attribution and limits", _HEADERS + _LIMITS, "Who asks, and how often", folded=True),
]


class ProjectForm(SlugFromName):
    minimum_inference_tier = tier_field(
        "The furthest tier that it may reach",
        "A model at a tier with a higher number is refused.",
    )
    allowed_locations = forms.MultipleChoiceField(
        label="Only providers hosted in",
        help_text="With none ticked, anywhere.",
        choices=LOCATION_CHOICES,
        required=False,
        widget=CheckCards(columns="narrow"),
    )

    class Meta:
        model = Project
        fields = [
            *("name", "slug", "privileged", "minimum_inference_tier", "allowed_locations"),
            *("allow_opt_out", *_HEADERS, *_LIMITS),
        ]
        labels = {"allow_opt_out": "Callers may opt out of masking"}
        help_texts = {
            "privileged": "For legal work product. Its text is never rewritten, so that only one "
            "version exists, and it therefore stays on tier 1 unless you accept otherwise.",
            "allow_opt_out": "For a whole request or one message. The audit trail records each.",
        }
        widgets = {"name": forms.TextInput({"placeholder": "Customer support"})}

    def __init__(self, **options: Any) -> None:
        super().__init__(**options)
        project: Project = self.instance
        self.initial["minimum_inference_tier"] = project.floor
        if project.pk:
            self.fields["name"].widget.attrs["placeholder"] = project.slug
        self.had_floor = project.minimum_inference_tier
        self.fields["policy"] = forms.ModelChoiceField(
            StoredPolicy.objects.all(),
            required=project.pk is not None,
            empty_label=None if project.pk else "A new one, for all built-in types",
            initial=project.policy_use.policy_id if project.pk else None,
            help_text="It says what is masked. Several projects can share one.",
        )
        side_by_side(self, *_HEADERS, *_LIMITS)

    def clean(self) -> dict[str, Any]:
        """A floor that is the default stays unset, so that it follows "privileged" later."""
        data = self.cleaned_data
        default = 1 if data.get("privileged") else DEFAULT_FLOOR
        if data.get("minimum_inference_tier") == default != self.had_floor:
            data["minimum_inference_tier"] = None
        return data
