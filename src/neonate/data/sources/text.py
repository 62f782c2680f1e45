"""From bytes to text."""

from pathlib import Path

from neonate.data.items import File, tidy
from neonate.errors import InputError


def decode_text(content: bytes, legacy: str = "cp1252") -> str:
    """By the byte-order mark if there is one, else as UTF-8 if valid, else as `legacy`."""
    from bs4 import UnicodeDammit

    if not content:
        return ""  # The library would log a warning.
    return UnicodeDammit(content, user_encodings=["utf-8", legacy]).unicode_markup or ""


def read_file(file: File) -> bytes:
    try:
        return file.read_bytes()
    except OSError as error:
        raise InputError(f"Cannot read '{file}': {error.strerror or error}.") from None


def read_text(file: File) -> str:
    """A text file in any of the encodings that Excel and Notepad save."""
    text = decode_text(read_file(file))
    if "\0" in text:
        raise InputError(f"'{file}' is not text. Save it as CSV in UTF-8.")
    return text


def read_class_names(path: Path) -> list[str]:
    """A file with one class name a line."""
    if not path.is_file():
        raise InputError(f"--classes: there is no file '{path}'.")
    return [name for line in read_text(path).splitlines() if (name := tidy(line))]
