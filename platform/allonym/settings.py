"""Django's settings, from the environment. With none set, everything lives in the data folder."""

from pathlib import Path
from typing import Any

import environ

from allonym.data_folder import data_folder, stored_secret

env = environ.Env()

DATA_DIR = data_folder()
REDIS_URL: str = env.str("REDIS_URL", "")
SECRET_KEY: str = env.str("ALLONYM_SECRET_KEY", "") or stored_secret(DATA_DIR)
DEBUG = False
ALLOWED_HOSTS: list[str] = env.list("ALLONYM_ALLOWED_HOSTS", default=["*"])

MAX_REQUEST_BYTES: int = env.int("ALLONYM_MAX_REQUEST_BYTES", 8 * 1024 * 1024)
DETECTION_TIMEOUT_SECONDS: float = env.float("ALLONYM_DETECTION_TIMEOUT_SECONDS", 20)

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
    DATABASES["default"].setdefault("OPTIONS", {})["pool"] = {"max_size": 16, "timeout": 5}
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

if REDIS_URL:
    CACHES = {
        "default": {"BACKEND": "django.core.cache.backends.redis.RedisCache", "LOCATION": REDIS_URL}
    }
