"""Installs the peers in the user's cache folder."""

import os
import platform
import shutil
import subprocess
import sys
from pathlib import Path

ROOT = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "burn-scatter/peers"
# MKL exists only for x86.
BLAS = ["libblas=*=*mkl"] if platform.machine() == "x86_64" else []
CPU_PYTORCH = ["pytorch=*=cpu_mkl*" if BLAS else "pytorch=*=cpu*", *BLAS]
PYPI_PEERS = ["torch_geometric", "pykdtree", "vesin"]
# These need an older PyTorch, or the MKL that comes with it.
OLDER_PEERS = ["pytorch_scatter", "pytorch_cluster", "faiss-cpu"]
# It needs a PyTorch that is older still, and the data pipes that torchdata has since dropped.
DGL = ["dgl", "torchdata<0.10"]
# PyG's sampler, which needs an older PyTorch too.
PYG_LIB = ["pyg-lib", "pytorch_geometric"]


def interpreters() -> list[str]:
    """The interpreter with the current PyTorch, then those with the older ones that some peers need."""
    build_kiddo()
    current = environment(ROOT / "pytorch", conda=[*CPU_PYTORCH, "scipy", "pip"], pip=PYPI_PEERS)
    if current is None:
        # PyPI is the second choice, because its PyTorch for Linux brings gigabytes of CUDA libraries.
        say("micromamba is not on the PATH, so PyTorch comes from PyPI")
        current = environment(ROOT / "pytorch-pypi", conda=[], pip=["torch", "scipy", "faiss-cpu", *PYPI_PEERS])
    older = [optional("torch_scatter", OLDER_PEERS), optional("dgl", DGL), optional("pyg_lib", PYG_LIB)]
    return [python for python in [current, *older] if python]


def optional(folder: str, packages: list[str]) -> str | None:
    try:
        if python := environment(ROOT / folder, conda=[*CPU_PYTORCH, *packages], pip=[]):
            return python
        say(f"micromamba is not on the PATH, so these peers are skipped: {', '.join(packages)}")
    except subprocess.CalledProcessError:
        say(f"these peers could not be installed and are skipped: {', '.join(packages)}")
    return None


def build_kiddo() -> None:
    manifest = Path(__file__).parents[1] / "kiddo/Cargo.toml"
    run("cargo", "build", "-q", "--release", "--manifest-path", str(manifest), "--target-dir", str(ROOT / "kiddo"))


def kiddo_library() -> Path | None:
    built = (ROOT / "kiddo/release").glob("*kiddo_peer.*")
    return next((path for path in built if path.suffix in (".so", ".dylib", ".dll")), None)


def environment(folder: Path, conda: list[str], pip: list[str]) -> str | None:
    """Returns the interpreter of a folder with these packages, or None if making it needs a missing micromamba."""
    python = str(folder / "bin/python")
    # Written last, so that an interrupted installation is redone, as is one of other packages.
    receipt, packages = folder / "packages.txt", "\n".join(conda + pip)
    if receipt.exists() and receipt.read_text() == packages:
        return python
    if conda and not shutil.which("micromamba"):
        return None
    say(f"installing {', '.join(conda + pip)} in {folder}")
    shutil.rmtree(folder, ignore_errors=True)
    if conda:
        run("micromamba", "create", "-y", "-q", "-p", str(folder), "--override-channels", "-c", "conda-forge", *conda)
    else:
        run(sys.executable, "-m", "venv", str(folder))
    if pip:
        run(python, "-m", "pip", "install", "-q", *pip)
    receipt.write_text(packages)
    return python


def run(*command: str) -> None:
    subprocess.run(command, check=True, stdout=sys.stderr)


def say(message: str) -> None:
    print(f"compare: {message}", file=sys.stderr)
