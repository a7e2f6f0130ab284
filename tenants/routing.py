"""Where a project's requests may go, as immutable values that are held in memory."""

from dataclasses import dataclass, field
from decimal import Decimal
from fnmatch import fnmatchcase

ECHO_URL = "echo:"  # the base URL of the built-in provider, which answers in the process


@dataclass(frozen=True)
class Upstream:
    """A provider as it stands now."""

    id: int
    name: str
    base_url: str
    tier: int
    location: str = "global"
    speaks: frozenset[str] = frozenset({"chat"})
    api_key: str = field(default="", repr=False)
    key_missing: bool = False  # its variable is not set in this process
    auth_header: str = ""  # empty: the dialect's own
    query: tuple[tuple[str, str], ...] = ()
    ca_bundle: str = ""  # PEM text
    timeout_seconds: float = 300
    private_address_allowed: bool = False  # only a platform administrator's provider
    legal_entity: str = ""
    country: str = ""
    retention_terms: str = ""


@dataclass(frozen=True)
class Target:
    provider: Upstream
    model: str  # empty: the name that the caller asked for
    input_price: Decimal | None = None  # per million tokens
    output_price: Decimal | None = None


@dataclass(frozen=True)
class Route:
    name: str  # `*` matches any run of characters
    targets: tuple[Target, ...]


@dataclass(frozen=True)
class Limits:
    requests_per_minute: int | None = None
    tokens_per_minute: int | None = None


@dataclass(frozen=True)
class ProjectRules:
    id: int
    tenant_id: int
    tenant: str  # slugs, as the audit trail holds them
    slug: str
    tenant_floor: int = 5
    floor: int = 4
    privileged: bool = False
    allow_opt_out: bool = False
    locations: frozenset[str] = frozenset()  # empty: any
    end_user_header: str = ""
    reference_header: str = ""
    limits: Limits = Limits()
    routes: tuple[Route, ...] = ()  # a tenant's own before the shared ones

    def route(self, model: str) -> Route | None:
        """The route of exactly this name, or else the longest wildcard that fits."""
        exact = (route for route in self.routes if route.name == model)
        fitting = (r for r in self.routes if "*" in r.name and fnmatchcase(model, r.name))
        return next(exact, None) or max(fitting, key=lambda r: len(r.name), default=None)
