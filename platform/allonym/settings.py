"""Django's settings, from the environment. With none set, everything lives in the data folder."""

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
DETECTION_TIMEOUT_SECONDS: float = env.float("ALLONYM_DETECTION_TIMEOUT_SECONDS", 20)
SHUTDOWN_SECONDS: int = env.int("ALLONYM_SHUTDOWN_SECONDS", 120)
TRUSTED_PROXIES: list[str] = env.list("ALLONYM_TRUSTED_PROXIES", default=[])
METRICS_TOKEN: str = env.str("ALLONYM_METRICS_TOKEN", "")

INSTALLED_APPS = [
    "unfold",
    "unfold.contrib.filters",
    "django.contrib.admin",
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.sessions",
    "django.contrib.messages",
    "django.contrib.staticfiles",
    "keystore",
    "audit",
    "tenants",
    "anonymization",
    "allonym",
]

MIDDLEWARE = [
    "allonym.probes.middleware",
    "allonym.request_ids.middleware",
    "django.middleware.security.SecurityMiddleware",
    "whitenoise.middleware.WhiteNoiseMiddleware",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.common.CommonMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
]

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
CELERY_BEAT_SCHEDULE_FILENAME = str(DATA_DIR / "beat-schedule")
CELERY_BEAT_SCHEDULE: dict[str, dict[str, Any]] = {
    # Each entry's schedule is in seconds.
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
