"""Define the blocks that a page is read into, before they are written as Markdown."""

from dataclasses import dataclass

from loom.convert.pdf.words import TextLine


@dataclass(eq=False)
class Cell:
    """A merged cell is one object that stands in several places of its table."""

    lines: list[TextLine]


@dataclass
class CellTable:
    rows: list[list[Cell | None]]
    lefts: list[float]  # of the columns


@dataclass
class Prose:
    """Lines that stand close together. Each run is the lines that one paragraph or item was wrapped into."""

    runs: list[list[TextLine]]
    is_open: bool  # its last line is full, so it may go on in the next column or on the next page


@dataclass
class SpacedLines:
    lines: list[TextLine]


@dataclass
class Equation:
    """One that could not be read."""

    number: str


Block = CellTable | Prose | SpacedLines | Equation
