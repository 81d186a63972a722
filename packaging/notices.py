"""Prints Clift's licences, and those of everything that is linked into its programs."""

from __future__ import annotations

import json
import subprocess
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

SHIPPED = ["clift-cli", "clift-compiler", "clift-icd"]
# Each static library, with its licence, and its packages in Debian and in conda-forge.
LIBRARIES = [
    ("LLVM and clang", "Apache-2.0 WITH LLVM-exception", "libllvm22", "llvmdev"),
    ("zlib", "Zlib", "zlib1g", "zlib"),
    ("Zstandard", "BSD-3-Clause", "libzstd1", "zstd-static"),
    ("libstdc++", "GPL-3.0-only WITH GCC-exception-3.1", "libstdc++6", "libstdcxx"),
]


def cargo(*arguments: str) -> str:
    return subprocess.run(["cargo", *arguments, "--locked"], check=True, stdout=subprocess.PIPE, text=True).stdout


def terms_in_conda(package: str) -> list[Path]:
    """There are some only where `scripts/llvm` has installed the package."""
    records = [json.loads(path.read_text()) for path in Path("target/llvm/conda-meta").glob(f"{package}-[0-9]*.json")]
    folders = [Path(record["extracted_package_dir"], "info/licenses") for record in records]
    return sorted(path for folder in folders for path in folder.rglob("*") if path.is_file())


def texts(files: list[Path], licence: str) -> list[str]:
    return [path.read_text() for path in files] or [f"Licence: {licence}"]


def notices() -> Iterator[tuple[str, str]]:
    for path in sorted(Path().glob("LICENSE-*")):
        yield "Clift", path.read_text()
    for name, licence, in_debian, in_conda in LIBRARIES:
        files = terms_in_conda(in_conda) or list(Path("/usr/share/doc").glob(f"{in_debian}/copyright"))
        for text in texts(files, licence):
            yield name, text

    listed = cargo("tree", "--edges=normal,no-proc-macro", "--prefix=none", *(f"--package={name}" for name in SHIPPED))
    linked = {" ".join(line.split()[:2]) for line in listed.splitlines()}
    for crate in json.loads(cargo("metadata", "--format-version=1", "--filter-platform=host-tuple"))["packages"]:
        name = f"{crate['name']} v{crate['version']}"
        if crate["source"] and name in linked:
            # C code that a crate bundles has its own terms, in its own folder.
            files = sorted(Path(crate["manifest_path"]).parent.rglob("[LC][IO][CP][EY]*"))
            for text in texts(files, crate["license"]):
                yield name, text


def main() -> None:
    owners: defaultdict[str, list[str]] = defaultdict(list)
    for name, text in notices():
        owners[text.strip()].append(name)
    for text, names in owners.items():
        print("=" * 80, ", ".join(dict.fromkeys(names)), "=" * 80, text, sep="\n", end="\n\n")


if __name__ == "__main__":
    main()
