"""Tenants: all of them for platform administrators, and the current one for its owners."""

from django import forms
from django.contrib import admin
from django.core.exceptions import ValidationError
from django.db.models import Count, QuerySet
from django.http import HttpRequest, HttpResponse

from allonym.console.forms import Section, SlugFromName, tier_field
from allonym.console.model_admin import ConsoleAdmin
from allonym.console.pages import ConfirmPage, Link, url
from allonym.console.rows import EditPage, RowPage
from allonym.console.scoping import choose_tenant
from allonym.console.site import site
from allonym.templatetags.console import badge, tier
from tenants.access import Permission
from tenants.models import Tenant
from tenants.tenancy import delete_tenant, save_tenant


class TenantForm(SlugFromName):
    minimum_inference_tier = tier_field(
        "The furthest that any project's text may go",
        "A project can be stricter than this, and starts at tier 4.",
    )

    class Meta:
        model = Tenant
        fields = ["name", "slug", "minimum_inference_tier", "retention_days", "legal_hold"]
        labels = {"retention_days": "Keep audit rows for (days)"}


class EditTenant(EditPage[Tenant]):
    model = Tenant
    needs: Permission | None = Permission.PLATFORM
    needs_to_post: Permission | None = Permission.PLATFORM
    needs_tenant = False
    form_class = TenantForm
    sections = [
        Section("", ["name", "slug"]),
        Section("Tier floor", ["minimum_inference_tier"]),
        Section("Audit trail", ["retention_days", "legal_hold"]),
    ]

    def save(self, form: TenantForm) -> HttpResponse:
        tenant = form.instance
        save_tenant(tenant, self.request.actor, confirmed=self.confirmed)
        if self.adding:
            choose_tenant(self.request, tenant)
            return self.done(f"{tenant} is created, and you are now in it.", url("index"))
        return self.done(f"{tenant} is saved.", self.cancel_url() or self.request.path)


class TenantSettings(EditTenant):
    needs = Permission.READ_CONFIG
    needs_to_post = Permission.MANAGE
    needs_tenant = True
    adding = False
    title = "Tenant settings"

    def fetch(self) -> Tenant:
        return Tenant.objects.get(pk=self.request.tenant.pk)

    def get_crumbs(self) -> list[Link]:
        return []

    def delete_url(self) -> str:
        return ""


class SlugForm(forms.Form):
    slug = forms.CharField(label="Type the tenant's slug to confirm")


class DeleteTenant(RowPage[Tenant], ConfirmPage):
    model = Tenant
    needs = needs_to_post = Permission.PLATFORM
    title = "Delete"
    form_class = SlugForm

    def consequence(self) -> str:
        return (
            f"This deletes {self.row} ({self.row.slug}) with its projects, keys, providers, "
            "policies, corpora and conversations. Its audit trail stays. It cannot be undone."
        )

    def save(self, form: SlugForm) -> HttpResponse:
        if form.cleaned_data["slug"] != self.row.slug:
            raise ValidationError({"slug": f"This tenant's slug is {self.row.slug}."})
        delete_tenant(self.row, self.request.actor)
        return self.done(f"{self.row} is deleted.", self.list_link[1])


@admin.register(Tenant, site=site)
class TenantAdmin(ConsoleAdmin):
    needs = Permission.PLATFORM
    pages = {"add": EditTenant, "change": EditTenant, "delete": DeleteTenant}
    lead = "A tenant is an organization or a department. It sees nothing of the others."
    icon = "domain"
    when_empty = "Add the first one. Projects, providers and members all belong to a tenant."
    list_display = ["name", "slug", "floor", "project_count", "audit_rows"]
    search_fields = ["name", "slug"]

    def get_queryset(self, request: HttpRequest) -> QuerySet[Tenant]:
        return Tenant.objects.annotate(project_count=Count("projects")).order_by("slug")

    @admin.display(description="Reaches at most", ordering="minimum_inference_tier")
    def floor(self, tenant: Tenant) -> str:
        return tier(tenant.minimum_inference_tier)

    @admin.display(description="Projects", ordering="project_count")
    def project_count(self, tenant: Tenant) -> int:
        return int(vars(tenant)["project_count"])

    def audit_rows(self, tenant: Tenant) -> str:
        if tenant.legal_hold:
            return badge("Legal hold", "warn")
        return f"Kept for {tenant.retention_days} days" if tenant.retention_days else "Kept"


site.add_page("settings/", TenantSettings, "tenant_settings")
