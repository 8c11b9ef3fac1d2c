"""unzip_seeds.py ENDING LONGEST FOLDER ARCHIVE...: copies matching entries of nested zips into the folder."""

import hashlib
import io
import sys
import zipfile
from collections.abc import Iterator
from pathlib import Path


def entries(archive: bytes) -> Iterator[tuple[str, bytes]]:
    with zipfile.ZipFile(io.BytesIO(archive)) as opened:
        for name in opened.namelist():
            content = opened.read(name)
            yield from entries(content) if content.startswith(b"PK\3\4") else [(name, content)]


def main(ending: str, longest: str, folder: str, *archives: str) -> None:
    for archive in archives:
        for name, content in entries(Path(archive).read_bytes()):
            if name.endswith(ending) and len(content) <= int(longest):
                (Path(folder) / hashlib.sha1(content).hexdigest()).write_bytes(content)


main(*sys.argv[1:])
