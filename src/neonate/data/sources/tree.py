"""What a folder holds, on disk or in an archive, and which of its files are images."""

import os
import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import cast

from neonate.data.items import File
from neonate.data.sources.archive import Archive, Member
from neonate.errors import InputError

Place = Path | Member
EXTENSIONS = (
    *(".jpg", ".jpeg", ".jpe", ".jfif", ".mpo", ".png", ".webp", ".tif", ".tiff", ".bmp", ".gif"),
    *(".avif", ".heic", ".heif", ".ppm", ".pgm", ".pbm", ".pnm", ".jp2", ".dcm", ".dicom", ".npy"),
)
_NO_EXTENSION = re.compile(r"[^.]+|.*\.\d+")  # Scanners name files IM0001 or 1.2.840.17.
_DICOM_MARK, _DICOM_MARK_END = b"DICM", 132


@dataclass(frozen=True)
class Folder:
    """Each list is sorted by name, and lacks what operating systems leave behind."""

    place: Place
    folders: list[Folder]
    images: list[Place]
    other_files: list[Place]

    def __str__(self) -> str:
        return str(self.place)

    @property
    def name(self) -> str:
        return self.place.name

    @cached_property
    def image_folders(self) -> list[Folder]:
        """The folders directly inside that hold an image at any depth."""
        return [each for each in self.folders if each.images or each.image_folders]

    def all_images(self) -> Iterator[Place]:
        yield from self.images
        for folder in self.folders:
            yield from folder.all_images()


def scan(place: Place, above: frozenset[Place] = frozenset()) -> Folder:
    """The whole tree. Links are followed, but not in a circle."""
    folder = Folder(place, [], [], [])
    real = place.resolve()
    for name, is_folder in [] if real in above else sorted(_entries(place)):
        if name.startswith(".") or name == "__MACOSX":
            continue
        entry = place / name
        if is_folder:
            folder.folders.append(scan(entry, above | {real}))
        elif is_image_name(name) or _is_bare_dicom(entry):
            folder.images.append(entry)
        else:
            folder.other_files.append(entry)
    return folder


def is_image_name(name: str) -> bool:
    return name.lower().endswith(EXTENSIONS)


def is_collection(path: Path) -> bool:
    """Whether it is a folder or a .zip."""
    return path.is_dir() or (path.suffix.lower() == ".zip" and path.is_file())


def open_collection(path: Path) -> Folder:
    return scan(path if path.is_dir() else Member(Archive(path)))


def find_images(folder: Path) -> Iterator[Path]:
    """Image files at any depth, in a fixed order."""
    return cast(Iterator[Path], scan(folder).all_images())


def images_in(collection: Path) -> list[tuple[str, File]]:
    """Every image of a folder or a .zip, with the name to show for it."""
    return [(str(file), file) for file in open_collection(collection).all_images()]


def _entries(place: Place) -> list[tuple[str, bool]]:
    """The name of each entry, and whether it is a folder."""
    if isinstance(place, Member):
        return [(each.name, each.is_dir()) for each in place.iterdir()]
    try:
        with os.scandir(place) as entries:
            return [(each.name, each.is_dir()) for each in entries]
    except OSError as error:
        raise InputError(f"Cannot list '{place}': {error.strerror}.") from None


def _is_bare_dicom(file: Place) -> bool:
    # A DICOMDIR has the mark too, but it is an index.
    if not _NO_EXTENSION.fullmatch(file.name) or file.name.upper() == "DICOMDIR":
        return False
    try:
        if isinstance(file, Member):
            head = file.archive.read(file.inner, _DICOM_MARK_END)
        elif file.is_file():  # Opening a named pipe would wait for ever.
            with file.open("rb") as stream:
                head = stream.read(_DICOM_MARK_END)
        else:
            return False
    except OSError:
        return False
    return len(head) == _DICOM_MARK_END and head.endswith(_DICOM_MARK)
