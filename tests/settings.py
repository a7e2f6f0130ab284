"""The product's own settings, with a scratch data folder that lasts for one test run."""

import atexit
import os
import shutil
import tempfile

os.environ["ALLONYM_DATA_DIR"] = tempfile.mkdtemp(prefix="allonym-test-")
atexit.register(shutil.rmtree, os.environ["ALLONYM_DATA_DIR"], ignore_errors=True)
if os.environ.get("DATABASE_URL"):
    os.environ.setdefault("ALLONYM_SECRET_KEY", "a-secret-for-tests-only-" + "0123456789" * 4)

from allonym.settings import *  # noqa: E402, F403
from allonym.settings import DATABASES  # noqa: E402

_default = DATABASES["default"]
_embedded = _default["ENGINE"].endswith("sqlite3")
_default["TEST"] = {"NAME": str(_default["NAME"]) if _embedded else f"test_allonym_{os.getpid()}"}
PASSWORD_HASHERS = [
    "django.contrib.auth.hashers.MD5PasswordHasher",
    "django.contrib.auth.hashers.PBKDF2PasswordHasher",
]
