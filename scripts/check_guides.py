"""Follows the guides in a copy of examples/data, and fails if a command prints other words than its guide shows.

In a `console` block, a line that starts with `$ ` is a command, and the lines after it are its output. Numbers may differ,
since times do, and so can the last digits on another kind of processor. The tutorial's code must be that of examples/gcn.
"""

import argparse
import difflib
import os
import re
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
NUMBER = re.compile(r"-?\d+([.,]\d+)*(e-?\d+)?")


def blocks(language: str, text: str) -> list[str]:
    return re.findall(rf"^```{language}\n(.*?)^```$", text, re.DOTALL | re.MULTILINE)


def transcript(block: str, folder: Path) -> tuple[str, Path]:
    """The block with the output that its commands give now, and the folder that they end in."""
    text = ""
    for command in re.findall(r"^\$ ((?:.*\\\n)*.*)", block, re.MULTILINE):
        text += f"$ {command}\n"
        if command.startswith("cd "):
            folder = (folder / command.removeprefix("cd ")).resolve(strict=True)
            continue
        run = subprocess.run(
            ["bash", "-o", "pipefail", "-c", command],
            cwd=folder,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            encoding="utf-8",
            check=False,
        )
        if run.returncode and "error: " not in block:
            sys.exit(f"`{command}` failed:\n{run.stdout}")
        text += run.stdout
    return text, folder


def follow(text: str) -> str:
    """A guide's text, with the output that its commands give now."""
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        # Only the tracked files: a checkpoint that a reader of the guides left behind would change the output.
        for file in subprocess.check_output(["git", "ls-files", "examples/data"], cwd=ROOT, text=True).splitlines():
            (folder / file).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(ROOT / file, folder / file)
        for block in blocks("console", text):
            found, folder = transcript(block, folder)
            text = text.replace(f"```console\n{block}```", f"```console\n{found}```", 1)
    return text


def differences(name: str, shown: str, found: str) -> Iterator[str]:
    return difflib.unified_diff(shown.splitlines(), found.splitlines(), name, "now", lineterm="")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("programs", type=Path, help="the folder with `potential`, and `gnn` with the feature `tile`")
    parser.add_argument("--update", action="store_true", help="write the output into the guides")
    options = parser.parse_args()
    os.environ["PATH"] = f"{options.programs.resolve()}{os.pathsep}{os.environ['PATH']}"

    tutorial = "\n".join(blocks("rust", (ROOT / "docs/tutorial.md").read_text(encoding="utf-8")))
    # Without its first comment and its test.
    program = (ROOT / "examples/gcn/src/main.rs").read_text(encoding="utf-8").partition("\n\n")[2].partition("\n#[test]")[0]
    faults = list(differences("docs/tutorial.md", tutorial, program))
    for guide in sorted((ROOT / "docs/guides").glob("*.md")):
        shown = guide.read_text(encoding="utf-8")
        found = follow(shown)
        if options.update:
            guide.write_text(found, encoding="utf-8")
        else:
            faults += differences(guide.name, NUMBER.sub("#", shown), NUMBER.sub("#", found))
    sys.exit("\n".join(faults) or None)


if __name__ == "__main__":
    main()
