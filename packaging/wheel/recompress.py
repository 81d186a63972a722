"""Rewrites a wheel with zlib's best compression, which the build backend does not offer: `recompress.py WHEEL`."""

import sys
from zipfile import ZIP_DEFLATED, ZipFile


def main(path: str) -> None:
    with ZipFile(path) as wheel:
        members = [(entry, wheel.read(entry)) for entry in wheel.infolist()]
    with ZipFile(path, "w") as wheel:
        for entry, contents in members:
            wheel.writestr(entry, contents, ZIP_DEFLATED, compresslevel=9)


if __name__ == "__main__":
    main(sys.argv[1])
