"""Fails if a source folder is crowded, or if Rust modules import each other in a circle.

A name counts as coming from the module that defines it, however many re-exports lie between.
"""

import graphlib
import re
import subprocess
import sys
import textwrap
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

MOST_FILES = 25
# A primitive runs others through the enum of them all. Only a second file for each, with its declaration, would avoid it.
PRIMITIVES = Path("crates/burn-scatter/src/primitives")
ALLOWED = {(PRIMITIVES / "define/execute.rs", PRIMITIVES / "list.rs")}

Name = tuple[str, ...]

TEXT = re.compile(r"""//[^\n]*|\br(#*)".*?"\1|"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])'""", re.DOTALL)
INLINE_MODULE = re.compile(r"^(?:pub(?:\(\w+\))? )?mod (\w+) \{$(.*?)^\}$", re.DOTALL | re.MULTILINE)
USE = re.compile(r"\buse ([^;]+);")
# Types that are indented are those which a macro declares.
ITEM = re.compile(
    r"^(?:(?:pub )?(?:struct|enum|trait|type|fn|const|static|macro_rules!)| +pub (?:struct|enum)) (\w+)", re.MULTILINE
)


@dataclass
class Module:
    file: Path
    imports: dict[str, Name]
    globs: list[Name]
    body: str
    items: set[str]


def leaves(tree: str) -> Iterator[tuple[str, Name]]:
    """The local name and the path of each item in a `use`."""
    prefixes: list[Name] = [()]
    for text, end in re.findall(r"([^{},]*)([{},]|$)", tree):
        path, _, alias = text.strip().partition(" as ")
        parts = prefixes[-1] + tuple(part for part in path.split("::") if part and (part, end) != ("self", ","))
        if end == "{":
            prefixes.append(parts)
        elif path:
            yield alias or parts[-1], parts
        if end == "}":
            prefixes.pop()


def read(file: Path, at: Name, text: str) -> Iterator[tuple[Name, Module]]:
    """A module, and those that are written out inside it, but for tests."""
    for name, inner in INLINE_MODULE.findall(text):
        if name != "tests":
            yield from read(file, at + (name,), textwrap.dedent(inner))
    code = INLINE_MODULE.sub("", text)
    imports = [leaf for tree in USE.findall(code) for leaf in leaves(tree)]
    globs = [path[:-1] for name, path in imports if name == "*"]
    body = re.sub(r"\bmod \w+;|(?<=pub)\(\w+\)", "", USE.sub("", code))
    yield at, Module(file, dict(imports), globs, body, set(ITEM.findall(body)))


def owner(crate: dict[Name, Module], at: Name, path: Name, depth: int = 0) -> Name | None:
    """The module that defines what `path` names in the module `at`, unless that is in another crate."""
    if not path or depth > 16:
        return None if path else at
    first, rest = path[0], path[1:]
    special = {"crate": (), "super": at[:-1], "self": at}
    if first in special or at + (first,) in crate:
        target = special.get(first, at + (first,))
        found = owner(crate, target, rest, depth)
        # A name that is asked for by its path, and that the module neither imports nor defines, comes from a macro.
        is_from_macro = found is None and depth < 4 and rest[0] not in crate[target].imports
        return target if is_from_macro and re.search(rf"\b{rest[0]}\b", crate[target].body) else found
    module = crate[at]
    if first in module.imports:
        return owner(crate, at, module.imports[first] + rest, depth + 1)
    if first in module.items:
        return at
    owners = (owner(crate, at, glob + path, depth + 4) for glob in module.globs if glob[0] != first)
    return next((name for name in owners if name is not None), None)


def circles(crate: dict[Name, Module]) -> Iterator[str]:
    """Circles among files, and among the files and folders of each folder."""
    edges = set()
    for at, module in crate.items():
        for text in set(re.findall(r"(?<![\w.:])(?:\w+::)+\w+|(?<![\w.:])\w+", module.body)):
            path = tuple(text.split("::"))
            # A lone word that is also a module's name is a variable or a field.
            target = owner(crate, at, module.imports.get(text, path)) if at + path not in crate else None
            if target is not None and crate[target].file != module.file and (module.file, crate[target].file) not in ALLOWED:
                common = sum(at[: end + 1] == target[: end + 1] for end in range(len(at)))
                edges |= {(at, target), (at[: common + 1], target[: common + 1])}
    while True:
        sorter: graphlib.TopologicalSorter[Name] = graphlib.TopologicalSorter()
        for user, used in sorted(edges):
            sorter.add(used, user)
        try:
            sorter.prepare()
            return
        except graphlib.CycleError as error:
            circle = error.args[1]
            yield " -> ".join(str(crate[name].file) for name in circle)
            edges.remove((circle[0], circle[1]))


def main() -> None:
    listed = subprocess.check_output(["git", "ls-files", "-co", "--exclude-standard", "*.rs", "*.py"], text=True)
    files = [file for file in map(Path, listed.splitlines()) if file.exists()]
    sizes = Counter(file.parent for file in files)
    faults = [f"{folder} has {size} files" for folder, size in sizes.items() if size > MOST_FILES]
    for root in sorted({file.parent for file in files if file.name in ("lib.rs", "main.rs")}):
        if root.name != "src":
            continue
        crate: dict[Name, Module] = {}
        for file in files:
            if file.suffix == ".rs" and file.is_relative_to(root):
                parts = file.relative_to(root).with_suffix("").parts
                name = parts[:-1] if parts[-1] in ("mod", "lib", "main") else parts
                if "bin" not in parts and "tests" not in parts and (file.name == "lib.rs" or name not in crate):
                    crate.update(read(file, name, TEXT.sub("", file.read_text())))
        faults += [f"a circle of imports: {circle}" for circle in circles(crate)]
    sys.exit("\n".join(faults) or None)


if __name__ == "__main__":
    main()
