"""Telling one state of the code from another, whatever the version number says."""

import hashlib
from functools import cache
from pathlib import Path

_PACKAGE = Path(__file__).parent


@cache
def code_hash(part: str = "") -> str:
    """Of the package's Python files, or of those in one of its folders."""
    content = hashlib.sha256()
    for path in sorted((_PACKAGE / part).rglob("*.py")):
        content.update(path.relative_to(_PACKAGE).as_posix().encode() + path.read_bytes())
    return content.hexdigest()[:16]
