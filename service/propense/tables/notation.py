"""Settles the two things that a value alone may leave open: the decimal mark and the order of a date."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Final, Generic, TypeVar

from propense.errors import InvalidInputError
from propense.schemas.columns import DateOrder, DecimalMark
from propense.schemas.wording import quoted
from propense.tables.raw import RawTable
from propense.tables.survey import Kind, Survey

Choice = TypeVar("Choice", DecimalMark, DateOrder)

_OVERWHELMING = 10


@dataclass(frozen=True)
class Notation(Generic[Choice]):
    option: str
    proofs: dict[Choice, Kind]
    """The kind of value that only each choice can read."""
    two_way: Kind
    wording: dict[Choice, str]

    def shown_by(self, surveys: Sequence[Survey]) -> Choice | None:
        """The choice that these columns prove, apart from a few slips."""
        counts = {
            choice: sum(survey[kind].count for survey in surveys) for choice, kind in self.proofs.items()
        }
        best = max(counts, key=counts.__getitem__)
        return best if counts[best] and counts[best] >= _OVERWHELMING * min(counts.values()) else None

    def settle(
        self, table: RawTable, position: int, survey: Survey, given: Choice | None, fallback: Choice | None
    ) -> Choice | None:
        """By the option, the column's own values, or else the fallback. None where it makes no difference."""
        shown, two_way = self.shown_by([survey]), survey[self.two_way]
        proofs = [survey[kind].first for kind in self.proofs.values() if survey[kind].count]
        if given and shown and given != shown:
            if not two_way.count:
                return shown
            problem = f"can only be read with {self.wording[shown]}, which is not what {self.option} says"
            raise self.refusal(table, position, survey[self.proofs[shown]].first, problem)
        if given or shown:
            return given or shown
        if proofs:
            raise self.refusal(
                table, position, proofs[1], f"is not written the way that {quoted(proofs[0])} is"
            )
        if two_way.count and not fallback:
            ways = " or with ".join(self.wording[choice] for choice in self.proofs)
            problem = f"can be read with {ways}, and the file does not say which"
            raise self.refusal(table, position, two_way.first, problem)
        return fallback

    def refusal(
        self, table: RawTable, position: int, text: str, problem: str, choices: Sequence[Choice] = ()
    ) -> InvalidInputError:
        choices = choices or list(self.proofs)
        line, name = table.line_of(position, text), table.names[position]
        settings = " or ".join(f"{self.option}={choice}" for choice in choices)
        return InvalidInputError(
            f"{quoted(text)} in column {quoted(name)} on {table.unit} {line} {problem}. Set {settings} to "
            f"settle it, or type={name}:category to keep the text.",
            line=line,
            column=name,
            option=self.option,
            choices=choices,
        )


DECIMAL: Final = Notation[DecimalMark](
    "decimal",
    {".": Kind.ONLY_POINT, ",": Kind.ONLY_COMMA},
    Kind.TWO_WAY_NUMBER,
    {".": "a decimal point", ",": "a decimal comma"},
)
DATE_ORDER: Final = Notation[DateOrder](
    "date_order",
    {"dmy": Kind.ONLY_DMY, "mdy": Kind.ONLY_MDY},
    Kind.TWO_WAY_DATE,
    {"dmy": "the day first", "mdy": "the month first", "ymd": "the year first"},
)
