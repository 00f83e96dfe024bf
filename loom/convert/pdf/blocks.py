"""Define the blocks that a page is read into, before they are written as Markdown."""

from dataclasses import dataclass

from loom.convert.pdf.words import Line


@dataclass(eq=False)
class Cell:
    """A merged cell is one object that stands in several places of its table."""

    lines: list[Line]


@dataclass
class Table:
    rows: list[list[Cell | None]]
    lefts: list[float]  # of the columns


@dataclass
class Passage:
    """Lines that stand close together. Each run is the lines that one paragraph or item was wrapped into."""

    runs: list[list[Line]]
    is_open: bool  # its last line is full, so it may go on in the next column or on the next page


@dataclass
class Code:
    lines: list[Line]


@dataclass
class Equation:
    """One that could not be read."""

    number: str


Block = Table | Passage | Code | Equation
