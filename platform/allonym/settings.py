"""Django's settings, from the environment. With none set, everything lives in the data folder."""

from datetime import timedelta
from pathlib import Path
from typing import Any

import environ
from django.core.exceptions import ImproperlyConfigured

from allonym.data_folder import data_folder, stored_secret

env = environ.Env()

DATA_DIR = data_folder()
REDIS_URL: str = env.str("REDIS_URL", "")
if env.str("DATABASE_URL", "") and not env.str("ALLONYM_SECRET_KEY", ""):
    raise ImproperlyConfigured(
        "With DATABASE_URL, set ALLONYM_SECRET_KEY to the same long random value in every process."
        " `openssl rand -hex 32` makes one."
    )
SECRET_KEY: str = env.str("ALLONYM_SECRET_KEY", "") or stored_secret(DATA_DIR)
DEBUG = False
ALLOWED_HOSTS: list[str] = env.list("ALLONYM_ALLOWED_HOSTS", default=["*"])

MAX_REQUEST_BYTES: int = env.int("ALLONYM_MAX_REQUEST_BYTES", 8 * 1024 * 1024)
DATA_UPLOAD_MAX_MEMORY_SIZE = MAX_UPLOAD_BYTES = max(MAX_REQUEST_BYTES, 256 * 1024 * 1024)
FILE_UPLOAD_HANDLERS = [
    "django.core.files.uploadhandler.MemoryFileUploadHandler",
    "allonym.spool.UploadHandler",
]
DETECTION_TIMEOUT_SECONDS: float = env.float("ALLONYM_DETECTION_TIMEOUT_SECONDS", 20)
SHUTDOWN_SECONDS: int = env.int("ALLONYM_SHUTDOWN_SECONDS", 120)
TRUSTED_PROXIES: list[str] = env.list("ALLONYM_TRUSTED_PROXIES", default=[])
METRICS_TOKEN: str = env.str("ALLONYM_METRICS_TOKEN", "")

INSTALLED_APPS = [
    "unfold.apps.BasicAppConfig",
    "unfold.contrib.filters",
    "django.contrib.admin.apps.SimpleAdminConfig",
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.sessions",
    "django.contrib.messages",
    "django.contrib.staticfiles",
    "axes",
    "rest_framework",
    "drf_spectacular",
    "drf_spectacular_sidecar",
    "keystore",
    "audit",
    "tenants",
    "anonymization",
    "anonymization.evaluation",
    "allonym",
]

MIDDLEWARE = [
    "allonym.probes.middleware",
    "django.middleware.security.SecurityMiddleware",
    "whitenoise.middleware.WhiteNoiseMiddleware",
    "allonym.request_ids.middleware",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.common.CommonMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
    "csp.middleware.CSPMiddleware",
    "axes.middleware.AxesMiddleware",
    "allonym.console.scoping.middleware",
]

HTTPS: bool = env.bool("ALLONYM_HTTPS", False)
SECURE_SSL_REDIRECT = SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = HTTPS
SECURE_REDIRECT_EXEMPT = [r"^v1/", r"^analyze"]  # like the relay, which never passes through here
SECURE_HSTS_SECONDS = 365 * 86400 if HTTPS else 0
SECURE_HSTS_INCLUDE_SUBDOMAINS = SECURE_HSTS_PRELOAD = HTTPS
SESSION_COOKIE_AGE = 12 * 3600
# Unfold runs on Alpine, which evaluates its attributes, and sets its colours in an inline style.
CONTENT_SECURITY_POLICY = {
    "DIRECTIVES": {
        "default-src": ["'self'"],
        "script-src": ["'self'", "'unsafe-eval'"],
        "style-src": ["'self'", "'unsafe-inline'"],
        "img-src": ["'self'", "data:"],
        "form-action": ["'self'"],
        "base-uri": ["'none'"],
        "object-src": ["'none'"],
        "frame-ancestors": ["'none'"],
    }
}

LOGIN_URL = "admin:login"
AUTHENTICATION_BACKENDS = [
    "axes.backends.AxesStandaloneBackend",
    "django.contrib.auth.backends.ModelBackend",
]
AUTH_PASSWORD_VALIDATORS = [
    {"NAME": f"django.contrib.auth.password_validation.{name}Validator"}
    for name in ("MinimumLength", "CommonPassword", "NumericPassword", "UserAttributeSimilarity")
]
AXES_FAILURE_LIMIT = 5
AXES_COOLOFF_TIME = timedelta(minutes=15)
AXES_LOCKOUT_PARAMETERS = [["username", "ip_address"]]
AXES_LOCKOUT_CALLABLE = "allonym.console.accounts.login.locked_out"
AXES_RESET_ON_SUCCESS = AXES_DISABLE_ACCESS_LOG = True
AXES_RESET_COOL_OFF_ON_FAILURE_DURING_LOCKOUT = AXES_VERBOSE = False
AXES_SENSITIVE_PARAMETERS = ["username", "ip_address", "code"]

REST_FRAMEWORK = {"DEFAULT_SCHEMA_CLASS": "drf_spectacular.openapi.AutoSchema"}
SPECTACULAR_SETTINGS = {
    "TITLE": "Allonym",
    "DESCRIPTION": "The management API takes a personal token, and the text API a project's key.",
    "VERSION": "1",
    "OAS_VERSION": "3.1.0",
    "SCHEMA_PATH_PREFIX": "/(api|v1)",
    "COMPONENT_SPLIT_REQUEST": True,
    "SERVE_INCLUDE_SCHEMA": False,
    "SERVE_AUTHENTICATION": [],
    "SWAGGER_UI_DIST": "SIDECAR",
    "SWAGGER_UI_FAVICON_HREF": "SIDECAR",
    "POSTPROCESSING_HOOKS": [],  # choices stay where they are used, and need no names
    "APPEND_COMPONENTS": {"securitySchemes": {"projectKey": {"type": "http", "scheme": "bearer"}}},
}

ROOT_URLCONF = "allonym.urls"
ASGI_APPLICATION = "allonym.asgi.application"
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"
TIME_ZONE = "UTC"

# The templates lie beside the packages in a wheel, and one level above platform/ in a checkout.
TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        "DIRS": [folder / "templates" for folder in Path(__file__).resolve().parents[1:3]],
        "APP_DIRS": True,
        "OPTIONS": {
            "context_processors": [
                "django.template.context_processors.request",
                "django.contrib.auth.context_processors.auth",
                "django.contrib.messages.context_processors.messages",
            ]
        },
    }
]

STATIC_URL = "/static/"
WHITENOISE_USE_FINDERS = True

DATABASES: dict[str, dict[str, Any]]
if env.str("DATABASE_URL", ""):
    DATABASES = {"default": env.db("DATABASE_URL")}
    DATABASES["default"]["CONN_HEALTH_CHECKS"] = True
    DATABASES["default"]["OPTIONS"] = {
        # The pool doubles its pauses until reconnect_timeout, so a short one means a quick return.
        "pool": {"min_size": 1, "max_size": 16, "timeout": 3, "reconnect_timeout": 2},
        "connect_timeout": 3,
        "tcp_user_timeout": 10_000,
        "keepalives_idle": 5,
        "keepalives_interval": 2,
        **DATABASES["default"].get("OPTIONS", {}),
    }
else:
    DATABASES = {
        "default": {
            "ENGINE": "django.db.backends.sqlite3",
            "NAME": DATA_DIR / "allonym.sqlite3",
            "OPTIONS": {
                "transaction_mode": "IMMEDIATE",
                "timeout": 10,
                "init_command": "PRAGMA journal_mode=WAL; PRAGMA synchronous=FULL;"
                " PRAGMA recursive_triggers=ON; PRAGMA secure_delete=ON",
            },
        }
    }

CELERY_BROKER_TRANSPORT_OPTIONS: dict[str, Any]
if REDIS_URL:
    CACHES = {
        "default": {
            "BACKEND": "django.core.cache.backends.redis.RedisCache",
            "LOCATION": REDIS_URL,
            "OPTIONS": {"socket_connect_timeout": 1, "socket_timeout": 1},
        }
    }
    CELERY_BROKER_URL = REDIS_URL
    CELERY_BROKER_TRANSPORT_OPTIONS = {"socket_connect_timeout": 2, "socket_timeout": 5}
else:
    QUEUE_DIR = DATA_DIR / "queue"
    QUEUE_DIR.mkdir(exist_ok=True)
    CELERY_BROKER_URL = "filesystem://localhost"
    CELERY_BROKER_TRANSPORT_OPTIONS = dict.fromkeys(
        ("data_folder_in", "data_folder_out", "control_folder"), str(QUEUE_DIR)
    )
CELERY_BROKER_CONNECTION_MAX_RETRIES = None
CELERY_TASK_IGNORE_RESULT = True
CELERY_WORKER_ENABLE_REMOTE_CONTROL = bool(REDIS_URL)
CELERY_WORKER_PREFETCH_MULTIPLIER = 1
CELERY_BEAT_SYNC_EVERY = 1  # docker-compose.yml's health check reads the file's age
CELERY_BEAT_SCHEDULE_FILENAME = str(DATA_DIR / "beat-schedule")
CELERY_BEAT_SCHEDULE: dict[str, dict[str, Any]] = {
    # Each entry's schedule is in seconds.
    "audit.seal": {"task": "audit.seal", "schedule": 60, "options": {"expires": 60}},
    "audit.purge": {"task": "audit.purge", "schedule": 3600, "options": {"expires": 3600}},
    "memory.expire": {"task": "memory.expire", "schedule": 60},
    "evaluation.resume": {"task": "evaluation.resume", "schedule": 10, "options": {"expires": 30}},
}

LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "handlers": {"json": {"class": "allonym.logs.Handler"}},
    "root": {"handlers": ["json"], "level": "WARNING"},
    "loggers": {
        "allonym": {"level": env.str("ALLONYM_LOG_LEVEL", "INFO").upper()},
        "django": {"handlers": [], "level": "WARNING"},
        "django.request": {"level": "ERROR"},  # allonym.request_ids logs every request's status
    },
}
