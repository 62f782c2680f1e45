"""An audit's findings as text and as a page of pictures."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from neonate.data.images import Images
from neonate.files import write_text
from neonate.report.pages import render
from neonate.report.pictures import data_uri, png, thumbnail
from neonate.studies.audit import KINDS, Finding
from neonate.text import framed, table

_TITLES = {
    "suspect": "Labels that a model doubts",
    "conflict": "Images that have a copy under another label",
    "copy": "Copies of other images",
    "unreadable": "Files that cannot be used",
}
_MOST_PICTURED, _MOST_PRINTED = 120, 5


@dataclass(frozen=True)
class Audit:
    """It iterates over its findings."""

    findings: list[Finding]
    images: int  # That could be read.
    report: Path
    unchecked: str = ""  # Why no model could be trained to judge the labels.

    def __iter__(self) -> Iterator[Finding]:
        return iter(self.findings)

    def __str__(self) -> str:
        parts = ["\n".join([f"{self.images} images were read.", *self._counts()])]
        rows = [
            [
                each.kind,
                each.path,
                each.label,
                each.suggestion or "",
                each.same_as or each.reason or "",
            ]
            for kind in KINDS
            for each in self._of_kind(kind)[:_MOST_PRINTED]
        ]
        header = ["the first of each kind", "path", "label", "suggestion", "same as, or reason"]
        return "\n\n".join([*parts, table(header, rows)] if rows else parts)

    def _repr_html_(self) -> str:
        return framed(self.report)

    def records(self) -> list[dict[str, Any]]:
        """A row a finding, which `pandas.DataFrame` takes."""
        return [each.as_dict() for each in self]

    def save(self, title: str, images: Images) -> None:
        numbers = {item.path: number for number, item in enumerate(images.items)}

        def picture(path: str) -> str:
            return data_uri(png(thumbnail(images.read([numbers[path]])[0])))

        sections = [(kind, _TITLES[kind], self._of_kind(kind)) for kind in KINDS]
        page = render(
            "audit.html",
            title=title,
            images=self.images,
            counts=self._counts(),
            sections=sections,
            picture=picture,
            most=_MOST_PICTURED,
        )
        write_text(self.report, page)

    def _counts(self) -> list[str]:
        lines = {kind: f"{_TITLES[kind]}: {len(self._of_kind(kind))}." for kind in KINDS}
        if self.unchecked:
            lines["suspect"] = f"The labels were not checked. {self.unchecked}"
        return list(lines.values())

    def _of_kind(self, kind: str) -> Sequence[Finding]:
        return [each for each in self if each.kind == kind]
