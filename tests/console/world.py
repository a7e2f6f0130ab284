"""A tenant with one of everything, for the table of routes."""

import json
from contextlib import closing, contextmanager
from http.client import HTTPConnection

from django_scopes import scope

from allonym.config_file import apply_config
from anonymization.evaluation.models import StoredDocument
from anonymization.models import ApprovedModel, ListEntry, RecognizerConfig, Thread
from audit import writer
from audit.models import AuditLog, RoutingLog
from tenants.access import usable_providers, usable_routes
from tenants.models import ApiKey, Membership
from tenants.providers import save_provider
from tenants.tokens import create_token
from tests.cast import acting
from tests.evaluation import conftest as evaluation
from tests.evaluation.files import json_lines

OURS = "canary"  # is in the name of everything that the tenant owns
CONFIDENTIAL = ["Zyxcorp", "Vask", "uillwort", "ZQ-"]  # in its lists, patterns and documents
CREDENTIAL = "sk-never-shown-again"


class World:
    """The attributes are what routes.txt puts into paths. `shared_*` belong to no tenant."""

    def __init__(self, make_cast, system, server):
        self.server = server
        policy = evaluation.POLICY | {
            "deny": [{"value": "Zyxcorp"}],
            "patterns": [{"type": "CLIENT_CODE", "regex": r"ZQ-\d+"}],
            "memory_ttl_seconds": 3600,
        }
        self.cast = cast = make_cast(
            slug=f"{OURS}-project",
            name=f"{OURS} <script>alert(1)</script>",
            policy=policy,
            providers=[{"name": f"{OURS}-cloud", "base_url": "echo:", "tier": 4}],
            models=[{"name": f"{OURS}-model", "targets": [{"provider": f"{OURS}-cloud"}]}],
        )
        self.tenant, self.tenant_id = cast.tenant.slug, cast.tenant.pk
        self.project, self.slug = cast.project.pk, cast.project.slug
        self.policy, self.user = cast.made.policy.pk, cast.compliance.pk
        create_token(acting(cast.admin))
        self.admins_token = cast.admin.personal_tokens.get().pk
        with scope(tenant=cast.tenant):
            self._own_rows(cast, system)
            self._evaluation(cast, system)
        writer.flush()
        attempt = RoutingLog.objects.filter(tenant=self.tenant).first()
        self.attempt, self.request = attempt.pk, attempt.request_id
        self.event = AuditLog.objects.filter(tenant=self.tenant, action="policy.updated").first().pk
        self.shared_event = AuditLog.objects.filter(tenant="").last().pk

    def call(self, method, path, headers, body):
        """The status from the real server, where the relay answers a key's routes itself."""
        with closing(HTTPConnection(self.server.removeprefix("http://"))) as connection:
            headers = headers | {"Content-Type": "application/json"}
            connection.request(method, path, json.dumps(body), headers)
            return connection.getresponse().status

    def _own_rows(self, cast, system):
        provider = cast.tenant.providers.get()
        save_provider(provider, system, api_key=CREDENTIAL)
        self.provider, self.route = provider.pk, cast.tenant.routes.get().pk
        self.key = ApiKey.objects.get().pk
        self.member = Membership.objects.get(user=cast.compliance).pk
        self.entry, self.recognizer = ListEntry.objects.get().pk, RecognizerConfig.objects.get().pk
        body = {"text": "Ask Zyxcorp.", "thread_id": "first"}
        assert self.call("POST", "/v1/anonymize", {"x-api-key": cast.made.key}, body) == 200
        self.thread = Thread.objects.get().pk

    def _evaluation(self, cast, system):
        corpus = evaluation.make_corpus(cast.tenant, system, name=f"{OURS} letters")
        evaluation.measured(corpus, cast.project, system)
        run = evaluation.measured(corpus, cast.project, system)
        self.corpus, self.run, self.mistake = corpus.pk, run.pk, run.mistakes.first().pk
        self.document = StoredDocument.objects.first().pk
        self.upload = evaluation.upload(corpus, system, json_lines(evaluation.DOCUMENTS)).pk

    @contextmanager
    def sharing(self, system):
        """Every tenant sees these, so they must be gone before other tests run."""
        name = f"shared-{self.tenant_id}"
        provider = {"name": name, "base_url": "echo:", "tier": 4}
        route = {"name": name, "targets": [{"provider": name}]}
        apply_config({"providers": [provider], "models": [route]}, system)
        rows = [
            usable_routes(None).get(name=name),
            usable_providers(None).get(name=name),
            ApprovedModel.objects.create(model=name),
        ]
        self.shared_route, self.shared_provider, self.shared_model = (row.pk for row in rows)
        yield
        for row in rows:
            row.delete()
