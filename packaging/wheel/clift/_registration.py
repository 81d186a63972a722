"""Sets `OCL_ICD_VENDORS` to a folder that names Clift and the drivers that loaders would have found without it.

That variable is the only one that all loaders read, and it replaces their own folder. This runs whenever Python starts, so it
imports little, and writes only the first time.
"""

from __future__ import annotations

import os
import zlib

VENDORS = "OCL_ICD_VENDORS"
FILENAMES = "OCL_ICD_FILENAMES"
LIBRARY = "libclift.so"
REGISTRATION = "clift.icd"
VENDORS_FOLDER = "etc/OpenCL/vendors"


def other_registrations(prefix: str) -> dict[str, str]:
    """The path of each `.icd` file by its name. The loader of a conda environment has a folder in that environment."""
    paths = {}
    for folder in (os.path.join("/", VENDORS_FOLDER), os.path.join(prefix, VENDORS_FOLDER)):
        if os.access(folder, os.R_OK):
            paths.update({name: os.path.join(folder, name) for name in os.listdir(folder) if name.endswith(".icd")})
    paths.pop(REGISTRATION, None)
    return paths


def is_registered(folder: str, library: str) -> bool:
    try:
        with open(os.path.join(folder, REGISTRATION), "rb") as file:
            return file.read() == os.fsencode(library) + b"\n"
    except OSError:
        return False


def fill(folder: str, library: str, others: dict[str, str]) -> None:
    """Other processes may be doing the same. Clift's own file comes last, and whole, so it shows that the rest is there."""
    import contextlib
    import tempfile

    os.makedirs(folder, exist_ok=True)
    for name, path in others.items():
        with contextlib.suppress(FileExistsError):
            os.symlink(path, os.path.join(folder, name))
    with tempfile.NamedTemporaryFile(dir=folder, delete=False) as file:
        file.write(os.fsencode(library) + b"\n")
    os.chmod(file.name, 0o644)
    os.replace(file.name, os.path.join(folder, REGISTRATION))


def folders_for(library: str, others: dict[str, str]) -> list[str]:
    """The driver's own folder must name Clift alone, for `clift run`. The cache has a folder for each set of drivers."""
    own = [] if others else [os.path.dirname(library)]
    cache = os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")
    key = zlib.crc32(os.fsencode("\n".join([library, *sorted(others.values())])))
    return [*own, os.path.join(cache, f"clift-vendors/{key:08x}")] if os.path.isabs(cache) else own


def register(packages: str) -> None:
    """`packages` is PREFIX/lib/pythonX.Y/site-packages, or the prefix itself after `pip install --target`."""
    if os.environ.get(VENDORS) or os.environ.get("OPENCL_VENDOR_PATH") or LIBRARY in os.environ.get(FILENAMES, ""):
        return
    has_driver = os.path.isdir(os.path.join(packages, "libexec/clift"))
    prefix = packages if has_driver else os.path.normpath(os.path.join(packages, "../../.."))
    library = os.path.realpath(os.path.join(prefix, "libexec/clift", LIBRARY))
    if not os.path.exists(library):
        return
    others = other_registrations(prefix)
    for folder in folders_for(library, others):
        try:
            if not is_registered(folder, library):
                fill(folder, library, others)
        except OSError:
            continue
        os.environ[VENDORS] = folder
        return
    # Nothing can be written. Every release of ocl-icd takes one library in place of the folder. Khronos' loader and recent
    # releases of ocl-icd add those of the other variable.
    if others:
        os.environ[FILENAMES] = os.pathsep.join(filter(None, [os.environ.get(FILENAMES), library]))
    else:
        os.environ[VENDORS] = library
