"""Fails if a Markdown file links to a file or a heading of this repository that does not exist."""

import re
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

BLOCK = re.compile(r"^```.*?^```$", re.DOTALL | re.MULTILINE)


def prose(page: Path) -> str:
    return BLOCK.sub("", page.read_text(encoding="utf-8"))


def anchors(page: Path) -> set[str]:
    """The names that GitHub gives to the headings."""
    headings = re.findall(r"^#+ (.*)", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def broken_links(page: Path) -> Iterator[str]:
    for link in re.findall(r"\]\((?!https?:)([^)]+)\)", prose(page)):
        file, _, anchor = link.partition("#")
        target = page.parent / file if file else page
        if not target.exists() or (anchor and anchor not in anchors(target)):
            yield f"{page}: a broken link to {link}"


def main() -> None:
    listed = subprocess.check_output(["git", "ls-files", "-co", "--exclude-standard", "*.md"], text=True)
    sys.exit("\n".join(fault for page in listed.splitlines() for fault in broken_links(Path(page))) or None)


if __name__ == "__main__":
    main()
