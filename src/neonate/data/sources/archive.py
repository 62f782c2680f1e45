"""Reading a .zip in place, through objects that act like paths."""

import posixpath
import zipfile
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path
from threading import Lock

from neonate.data.sources.text import decode_text
from neonate.errors import InputError

MOST_BYTES = 2**30  # Of one member, unpacked. A tiny archive can claim terabytes.
_MOST_DEPTH = 64
_ENCRYPTED, _UTF8_NAME = 0x1, 0x800  # Bits of a member's flags.
_METHODS = (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED, zipfile.ZIP_BZIP2, zipfile.ZIP_LZMA)


class Archive:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.files: dict[str, zipfile.ZipInfo] = {}
        self.folders: dict[str, set[str]] = defaultdict(set, {"": set()})  # What each holds.
        self._lock = Lock()
        try:
            self._zip = zipfile.ZipFile(path)
        except (OSError, ValueError, NotImplementedError, zipfile.BadZipFile) as error:
            raise InputError(
                f"'{path}' is damaged or is not a .zip ({error}). Download or pack it again."
            ) from None
        for info in self._zip.infolist():
            self._add(info)

    def _add(self, info: zipfile.ZipInfo) -> None:
        name = info.orig_filename
        if not info.flag_bits & _UTF8_NAME and not name.isascii():
            # macOS writes UTF-8 without setting the flag.
            name = decode_text(name.encode("cp437"), legacy="cp437")
        name = name.replace("\\", "/")
        if info.flag_bits & _ENCRYPTED:
            raise InputError(f"'{self.path}' is encrypted. Unpack it, and give the folder.")
        if info.compress_type not in _METHODS or name.count("/") > _MOST_DEPTH:
            raise InputError(
                f"'{self.path}' packs '{name}' in a way that cannot be read in place. "
                "Unpack it, and give the folder."
            )
        inner = _normal(name)
        if name.endswith("/"):
            self.folders.setdefault(inner, set())
        else:
            self.files[inner] = info
        while inner:
            parent = posixpath.dirname(inner)
            self.folders[parent].add(inner)
            inner = parent

    def read(self, inner: str, count: int | None = None) -> bytes:
        """The first `count` bytes of a member, or all of them."""
        if (info := self.files.get(inner)) is None:
            raise FileNotFoundError("no such file in the archive")
        if count is None and info.file_size > MOST_BYTES:
            raise OSError(f"it unpacks to over {MOST_BYTES >> 30} GiB; unpack the archive first")
        try:
            with self._lock, self._zip.open(info) as file:
                # Always with a limit, since the size that the archive states may be false.
                return file.read(count or info.file_size + 1)
        except Exception as error:  # Each compression method has errors of its own.
            raise OSError(f"damaged in the archive ({error})") from error


@dataclass(frozen=True, slots=True)
class Member:
    """A file or folder in an archive, with the part of `Path` that the sources use."""

    archive: Archive
    inner: str = ""

    def __str__(self) -> str:
        return f"{self.archive.path}/{self.inner}" if self.inner else str(self.archive.path)

    def __truediv__(self, name: str) -> Member:
        return Member(self.archive, _normal(f"{self.inner}/{name}"))

    @property
    def name(self) -> str:
        return posixpath.basename(self.inner) or self.archive.path.name

    @property
    def parent(self) -> Member:
        return Member(self.archive, posixpath.dirname(self.inner))

    def resolve(self) -> Member:
        return self

    def is_dir(self) -> bool:
        return self.inner in self.archive.folders

    def is_file(self) -> bool:
        return self.inner in self.archive.files

    def iterdir(self) -> list[Member]:
        return [Member(self.archive, inner) for inner in self.archive.folders[self.inner]]

    def read_bytes(self) -> bytes:
        return self.archive.read(self.inner)


def _normal(name: str) -> str:
    """No `.`, `..` or leading slash. The root is the empty name."""
    return posixpath.normpath(f"/{name}").lstrip("/")
