"""Runs the named benchmarks, or all of them: `python -m benchmarks [NAME ...]`."""

import os
import subprocess
import sys
from pathlib import Path

from benchmarks.rig.prompts import corpora


def main() -> None:
    corpora()
    modules = sorted(Path(__file__).parent.glob("[a-z]*.py"))
    known = [path.stem for path in modules if "__main__" in path.read_text()]
    names = sys.argv[1:] or sorted(known, key=lambda name: name != "comparison")
    if unknown := set(names) - set(known):
        sys.exit(f"Unknown: {', '.join(sorted(unknown))}. There are: {', '.join(known)}.")
    failed = []
    for name in names:
        print(f"\n## {name}", flush=True)
        options = ["--quick"] if name == "comparison" and not os.environ.get("PEER") else []
        if subprocess.call([sys.executable, "-m", f"benchmarks.{name}", *options]):
            failed.append(name)
    if failed:
        sys.exit(f"Failed: {', '.join(failed)}")


main()
