"""Gets both sides ready with the standard library alone, then hands over to the peers' interpreter."""

import json
import os
import shlex
import subprocess
import sys

from . import install, options

BINARY = "compare-worker"


def main() -> None:
    arguments = sys.argv[1:]
    chosen = options.parse(arguments)
    try:
        pythons = chosen.python or install.interpreters()
        if not chosen.python:
            arguments += [f"--python={python}" for python in pythons]
        if not chosen.binary:
            arguments.append(f"--binary={build(chosen.backend)}")
        search_path = os.pathsep.join(filter(None, [str(options.BENCHES), os.environ.get("PYTHONPATH")]))
        command = [pythons[0], "-m", "comparison.run", *arguments]
        os.execvpe(pythons[0], command, {**os.environ, "PYTHONPATH": search_path})
    except subprocess.CalledProcessError as error:
        sys.exit(f"compare: `{shlex.join(error.cmd)}` failed")
    except OSError as error:
        sys.exit(f"compare: {error}")


def build(backend: str) -> str:
    """Builds the Rust side and returns its path."""
    # With gnn selected too, the dependencies get the features of a plain release build, and are shared with it.
    command = ["cargo", "build", "--release", "-p", "gnn", "-p", "burn-scatter-benches", "--bin", BINARY]
    if backend != "flex":
        feature = "remote" if backend.startswith("ws://") else backend
        command += ["--features", f"burn-scatter-benches/{feature}"]
    command += ["--manifest-path", str(options.CHECKOUT / "Cargo.toml"), "--message-format=json-render-diagnostics"]
    lines = subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout.splitlines()
    messages = (json.loads(line) for line in lines if line.startswith("{"))
    return next(str(message["executable"]) for message in messages if message.get("executable"))
