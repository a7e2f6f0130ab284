"""Every connection here goes to a server of the test's own, on loopback."""

import ssl
import threading
from datetime import UTC, datetime, timedelta
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from ipaddress import ip_address

import pytest
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec
from django.core.exceptions import PermissionDenied

from anonymization.outlook import outlook
from tenants.access import usable_providers
from tenants.changes import RiskyChangeError, reloaded
from tenants.models import ModelRoute, Provider, RouteTarget
from tenants.outbound import PRIVATE_ADDRESS
from tenants.probe import check_connection
from tenants.providers import credential_of, delete_provider, save_provider
from tenants.routes import save_route
from tests.cast import acting

NEVER_CALLED = "https://llm.invalid/v1"


@pytest.fixture(scope="module")
def cast(make_cast):
    return make_cast()


@pytest.fixture
def new(cast, request):
    name = "".join(filter(str.isalnum, request.node.name))[-60:]
    fields = {"tenant": cast.tenant, "name": name, "base_url": NEVER_CALLED, "tier": 4}
    return lambda **changes: Provider(**fields | changes)


@pytest.fixture
def serve():
    servers = []

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            self.server.received.append((self.path, self.headers))
            self.send_response(self.server.status)
            self.send_header("Location", "/elsewhere")
            self.end_headers()
            self.wfile.write(b'{"data": [{"id": "small"}, {"id": "large"}]}')

        def log_message(self, *args):
            pass

    def start(status=200, tls=None):
        server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        if tls:
            server.socket = tls.wrap_socket(server.socket, server_side=True)
        server.received, server.status = [], status
        server.url = f"http{'s' if tls else ''}://127.0.0.1:{server.server_port}/v1"
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        servers.append(server)
        return server

    yield start
    for server in servers:
        server.shutdown()
        server.server_close()


@pytest.mark.parametrize(
    "fields",
    [{"tier": 1}, {"api_key_env": "HOME"}, {"base_url": "http://localhost:1/v1"}],
    ids=lambda fields: next(iter(fields)),
)
def test_what_only_a_platform_administrator_may_do(cast, new, refusal, fields):
    causes = refusal(save_provider, new(**fields), acting(cast.owner))
    assert causes.keys() == fields.keys()
    assert "platform administrator" in str(causes)
    save_provider(row := new(**fields), acting(cast.admin))
    row.country = "Switzerland"
    assert save_provider(row, acting(cast.operator)).outcome == "updated"


def test_only_a_platform_administrator_shares(cast, new):
    with pytest.raises(PermissionDenied):
        save_provider(new(tenant=None), acting(cast.owner))


@pytest.mark.parametrize(
    "moved",
    [{"base_url": "https://other.invalid/v1"}, {"auth_header": "X-Echo"}, {"query": {"to": "x"}}],
    ids=lambda fields: next(iter(fields)),
)
def test_nothing_follows_a_changed_address(cast, new, refusal, moved):
    admin, operator = acting(cast.admin), acting(cast.operator)
    save_provider(keyed := new(), admin, api_key="sk-first")
    save_provider(local := new(name=f"{keyed.name}2", tier=1, api_key_env="HOME"), admin)
    for row in keyed, local:
        vars(row).update(moved)
    assert refusal(save_provider, keyed, operator).keys() == {"api_key"}
    assert refusal(save_provider, local, operator).keys() == {"tier", "api_key_env"}
    save_provider(keyed, operator, api_key="sk-second")
    assert credential_of(reloaded(keyed)) == "sk-second"
    assert not reloaded(keyed).private_address_allowed


def test_credentials_are_encrypted_and_stay_out_of_the_trail(cast, new, trail):
    actor = acting(cast.operator)
    save_provider(row := new(query={"key": "q-hidden"}), actor, api_key="sk-hidden-1")
    assert save_provider(row, actor, api_key="sk-hidden-1").outcome == "unchanged"
    save_provider(row, actor, api_key=" sk-hidden-2\n")
    assert credential_of(reloaded(row)) == "sk-hidden-2"
    assert b"hidden" not in bytes(reloaded(row).encrypted_api_key)
    rows = trail(cast.tenant, "provider")
    assert rows[-1].details["after"] == {"api_key": "replaced"}
    assert "hidden" not in str([each.details for each in rows])


@pytest.mark.parametrize(
    ("field", "value", "words"),
    [
        ("base_url", "llm.invalid/v1", "https://"),
        ("base_url", "https://llm.invalid:port/v1", "https://"),
        ("base_url", "https://user:pw@llm.invalid/v1", "credentials"),
        ("base_url", "https://llm.invalid/v1?key=1", "?"),
        ("base_url", "https://llm.invalid/v1/chat/completions", "Leave off"),
        ("location", "local", "Tier 1"),
        ("speaks", ["gemini"], "chat, responses"),
        ("ca_bundle", "/etc/ssl/ca.pem", "PEM"),
        ("auth_header", "Host", "cannot carry"),
        ("name", "two\nlines", "letters"),
    ],
)
def test_a_bad_field_is_named(new, system, refusal, field, value, words):
    assert words in refusal(save_provider, new(**{field: value}), system)[field]


def test_a_stricter_tier_needs_confirming(cast, new):
    save_provider(row := new(), acting(cast.operator))
    row.tier = 2
    with pytest.raises(RiskyChangeError, match="held to tier 2"):
        save_provider(row, acting(cast.operator))


def test_routes_use_only_the_tenants_providers(cast, new, system, refusal):
    save_provider(theirs := new(tenant=cast.other.tenant), system)
    route = ModelRoute(tenant=cast.tenant, name="smart")
    causes = refusal(save_route, route, acting(cast.owner), [RouteTarget(provider=theirs)])
    assert causes == {"targets": "Target 1: there is no such provider."}
    route.tenant = cast.other.tenant
    save_route(route, system, [RouteTarget(provider=theirs)])
    assert "smart" in refusal(delete_provider, theirs, system)["__all__"]


@pytest.mark.parametrize("host", ["127.0.0.1", "localhost"])
def test_a_private_address_is_refused_when_connecting(new, system, serve, host):
    server = serve()
    save_provider(row := new(base_url=server.url.replace("127.0.0.1", host)), system)
    # As if an operator had given a public name, which has since come to mean this address.
    usable_providers(row.tenant).filter(pk=row.pk).update(private_address_allowed=False)
    check = check_connection(row, system)
    assert (check.ok, check.message, server.received) == (False, PRIVATE_ADDRESS, [])


def test_the_connection_test_sends_header_and_query(new, system, serve):
    server = serve()
    row = new(base_url=server.url + "/", auth_header="api-key", query={"api-version": "a b&c"})
    save_provider(row, system, api_key="sk-1")
    row.base_url = NEVER_CALLED
    check = check_connection(row, system)
    assert (check.ok, check.models) == (True, ("large", "small"))
    [(path, headers)] = server.received
    assert (path, headers["api-key"]) == ("/v1/models?api-version=a+b%26c", "sk-1")
    assert "Authorization" not in headers


@pytest.mark.parametrize(
    ("status", "words"), [(302, "not followed"), (401, "refused the key"), (404, "/v1")]
)
def test_the_connection_test_names_the_cause(new, system, serve, status, words):
    server = serve(status)
    save_provider(row := new(base_url=server.url), system)
    check = check_connection(row, system)
    assert (check.ok, len(server.received)) == (False, 1)
    assert words in check.message


def test_a_ca_bundle_is_trusted_and_keeps_no_private_key(new, system, serve, tmp_path):
    key, now = ec.generate_private_key(ec.SECP256R1()), datetime.now(UTC)
    name = x509.Name.from_rfc4514_string("CN=test")
    day, pem = timedelta(days=1), serialization.Encoding.PEM
    loopback = x509.SubjectAlternativeName([x509.IPAddress(ip_address("127.0.0.1"))])
    builder = x509.CertificateBuilder(name, name, key.public_key(), 1, now - day, now + day)
    certificate = builder.add_extension(loopback, False).sign(key, hashes.SHA256())
    plain = serialization.PrivateFormat.PKCS8, serialization.NoEncryption()
    both = tmp_path / "both.pem"
    both.write_bytes(certificate.public_bytes(pem) + key.private_bytes(pem, *plain))
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(both)

    save_provider(row := new(base_url=serve(tls=tls).url), system)
    assert "not trusted" in check_connection(row, system).message
    row.ca_bundle = "# Főtanúsítvány\n" + both.read_text()
    save_provider(row, system)
    assert check_connection(row, system).ok
    assert "PRIVATE" not in reloaded(row).ca_bundle


@pytest.mark.parametrize(
    ("fields", "fates"),
    [
        ({}, ["verbatim", "masked", "masked", "refused"]),
        ({"privileged": True}, ["verbatim", "refused", "refused", "refused"]),
        ({"allowed_locations": ["eu"]}, ["refused", "masked", "refused", "refused"]),
        ({"policy": {"apply_at_tiers": [1, 4]}}, ["masked", "verbatim", "masked", "refused"]),
    ],
)
def test_the_outlook_is_what_the_relay_does(make_project, provider, http, fields, fates):
    places = {1: "local", 2: "eu", 4: "global", 5: "global"}
    providers = [provider.config(f"p{t}", t, location=place) for t, place in places.items()]
    models = [{"name": f"m{t}", "targets": [{"provider": f"p{t}"}]} for t in places]
    made = make_project(providers=providers, models=models, **fields)
    seen = []
    for model in models:
        body = {"model": model["name"], "messages": [{"role": "user", "content": "a@example.org"}]}
        reply = http.post("/v1/chat/completions", json=body, headers={"x-api-key": made.key})
        sent = reply.status_code == 200 and provider.last.text
        seen.append("refused" if not sent else "verbatim" if "a@example" in sent else "masked")
    said = {model.name: model.fate for model in outlook(made.project)}
    assert seen == [said[model["name"]] for model in models] == fates
