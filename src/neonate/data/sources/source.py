"""What every source is given, and what it returns."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Protocol

from neonate.console import say
from neonate.data.items import Listing
from neonate.data.sources.tree import Folder
from neonate.errors import InputError

if TYPE_CHECKING:
    from neonate.recipe.schema import DataSettings

Data = Any  # A path, a name, (images, labels), a table, or a data set.


class MisfitError(InputError):
    """An option does not suit this data. Evaluation data may be read again without it."""


@dataclass(frozen=True)
class Request:
    settings: DataSettings
    task: str = "auto"
    for_evaluation: bool = False
    known: frozenset[str] = frozenset()  # The classes or tags of training, once they are known.

    @property
    def label_columns(self) -> tuple[str, ...]:
        columns = self.settings.label_column or ()
        return (columns,) if isinstance(columns, str) else tuple(columns)

    def refuse_columns(self) -> None:
        fault = "--label-column and --group-column are for a table, and DATA is not one."
        if self.label_columns:
            raise MisfitError(fault)
        if self.settings.group_column:
            self.do_without_groups(fault, "--group-column")

    def refuse_pattern(self) -> None:
        if self.settings.label_pattern:
            raise MisfitError("--label-pattern is for a folder, and DATA is not one.")

    def do_without_groups(self, fault: str, option: str) -> None:
        """Evaluation data need not name its groups as the training data did."""
        if not self.for_evaluation:
            raise InputError(fault)
        say(f"{option} finds no groups in the evaluation data, so it cannot show a shared group.")


class Source(Protocol):
    """One way to keep data. To add one, write such a function and put it in `dispatch.SOURCES`."""

    def __call__(self, data: Data, request: Request, /) -> Listing | Folder | None:
        """The listing, or a folder to read in its place, or None if `data` is not kept this way.

        A source that knows only class names may ignore the task: its listing is converted.
        """
