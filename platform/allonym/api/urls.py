"""Every route of the management API."""

from django.urls import URLPattern, URLResolver, path
from drf_spectacular.views import SpectacularAPIView, SpectacularSwaggerSplitView
from rest_framework.routers import Route, SimpleRouter

from allonym.api import (
    accounts,
    corpora,
    evaluations,
    keys,
    lists,
    policies,
    projects,
    recognizers,
    routing,
    tenancy,
    trail,
    usage,
)
from allonym.api.base import ID, SLUG

TENANT = f"tenants/(?P<tenant>{SLUG})"
PROJECT = f"{TENANT}/projects/(?P<slug>{SLUG})"
CORPUS = f"{TENANT}/corpora/(?P<corpus>{ID})"
POLICY = f"{TENANT}/policies/(?P<policy>{ID})"


class Router(SimpleRouter):
    """PUT on a collection is its view's `replace`."""

    collection = {"get": "list", "post": "create", "put": "replace"}
    routes = [
        Route("^{prefix}/$", collection, "{basename}-list", False, {}),
        *SimpleRouter.routes[1:],
    ]


router = Router()
router.register("tokens", accounts.Tokens, "token")
router.register("providers", routing.Providers, "shared-provider")
router.register("routes", routing.Routes, "shared-route")
router.register("gliner-models", recognizers.ApprovedModels, "gliner-model")
router.register("tenants", tenancy.Tenants, "tenant")
router.register(f"{TENANT}/members", tenancy.Members, "member")
router.register(f"{TENANT}/projects", projects.Projects, "project")
router.register(f"{PROJECT}/keys", keys.Keys, "key")
router.register(f"{TENANT}/providers", routing.Providers, "provider")
router.register(f"{TENANT}/routes", routing.Routes, "route")
router.register(f"{TENANT}/policies", policies.Policies, "policy")
router.register(f"{POLICY}/versions", policies.Versions, "version")
router.register(f"{POLICY}/lists/(?P<kind>allow|deny)", lists.Lists, "entry")
router.register(f"{POLICY}/recognizers", recognizers.Recognizers, "recognizer")
router.register(f"{TENANT}/corpora", corpora.Corpora, "corpus")
router.register(f"{CORPUS}/uploads", corpora.Uploads, "upload")
router.register(f"{CORPUS}/documents", corpora.Documents, "document")
router.register(f"{TENANT}/evaluations", evaluations.Evaluations, "run")
router.register(f"{TENANT}/evaluations/(?P<run>{ID})/mistakes", evaluations.Mistakes, "mistake")
router.register(f"{TENANT}/usage", usage.Usage, "usage")
router.register(f"{TENANT}/audit/events", trail.Events, "event")
router.register(f"{TENANT}/audit/routing", trail.Attempts, "attempt")
router.register(f"{TENANT}/audit/requests", trail.Requests, "request")
router.register(f"{TENANT}/audit", trail.Integrity, "integrity")
router.register("audit/events", trail.Events, "platform-event")
router.register("audit", trail.Integrity, "platform-integrity")

docs = SpectacularSwaggerSplitView.as_view(url_name="api:schema", template_name="api_docs.html")

app_name = "api"
urlpatterns: list[URLPattern | URLResolver] = [
    path("", docs, name="docs"),
    path("schema/", SpectacularAPIView.as_view(), name="schema"),
    path("me/", accounts.Me.as_view({"get": "retrieve"}), name="me"),
    *router.urls,
]
