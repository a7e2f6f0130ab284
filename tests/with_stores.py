"""Runs a command on a new PostgreSQL and Redis: `python -m tests.with_stores make test`."""

import os
import subprocess
import sys

from benchmarks.rig.processes import Postgres, Redis, scratch_folder

if __name__ == "__main__":
    with scratch_folder() as folder, Postgres(folder) as postgres, Redis(folder) as redis:
        env = os.environ | {"DATABASE_URL": postgres.url, "REDIS_URL": redis.url}
        status = subprocess.call(sys.argv[1:], env=env)
    sys.exit(status)
