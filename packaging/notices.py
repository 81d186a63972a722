"""Prints Clift's licences, and those of everything that is linked into its programs."""

import json
import subprocess
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

SHIPPED = ["clift-cli", "clift-compiler", "clift-icd"]
# The Debian package that has the terms of each static library.
LIBRARIES = {"LLVM and clang": "libllvm22", "zlib": "zlib1g", "Zstandard": "libzstd1", "libstdc++": "libstdc++6"}


def cargo(*arguments: str) -> str:
    return subprocess.run(["cargo", *arguments, "--locked"], check=True, stdout=subprocess.PIPE, text=True).stdout


def notices() -> Iterator[tuple[str, str]]:
    for path in sorted(Path().glob("LICENSE-*")):
        yield "Clift", path.read_text()
    for name, package in LIBRARIES.items():
        yield name, Path("/usr/share/doc", package, "copyright").read_text()

    listed = cargo("tree", "--edges=normal,no-proc-macro", "--prefix=none", *(f"--package={name}" for name in SHIPPED))
    linked = {" ".join(line.split()[:2]) for line in listed.splitlines()}
    for crate in json.loads(cargo("metadata", "--format-version=1", "--filter-platform=host-tuple"))["packages"]:
        name = f"{crate['name']} v{crate['version']}"
        if crate["source"] and name in linked:
            # C code that a crate bundles has its own terms, in its own folder.
            files = sorted(Path(crate["manifest_path"]).parent.rglob("[LC][IO][CP][EY]*"))
            for text in [path.read_text() for path in files] or [f"Licence: {crate['license']}"]:
                yield name, text


def main() -> None:
    owners: defaultdict[str, list[str]] = defaultdict(list)
    for name, text in notices():
        owners[text.strip()].append(name)
    for text, names in owners.items():
        print("=" * 80, ", ".join(dict.fromkeys(names)), "=" * 80, text, sep="\n", end="\n\n")


if __name__ == "__main__":
    main()
