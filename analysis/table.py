"""A table, and its three files."""

from dataclasses import dataclass, field
from pathlib import Path

import pandas as pd
from tabulate import LATEX_ESCAPE_RULES

from eccbench.analysis import text
from eccbench.files import write_text

SUFFIXES = (".csv", ".md", ".tex")


@dataclass(frozen=True)
class Table:
    caption: str
    frame: pd.DataFrame
    # Decimal places of the numeric columns that are not whole numbers.
    decimals: dict[str, int] = field(default_factory=dict)

    def _cell(self, column: str, value: object) -> str | float | None:
        if not isinstance(value, int | float):
            return value if isinstance(value, str) else None
        return None if pd.isna(value) else round(value, self.decimals.get(column))

    def _shown(self, column: str, cell: str | float | None) -> str:
        if cell is None or isinstance(cell, str):
            return text.MISSING if cell is None else cell
        return f"{cell:.{self.decimals.get(column, 0)}f}"

    def write(self, stem: Path) -> None:
        header = list(self.frame.columns)
        cells = [list(map(self._cell, header, row)) for row in self.frame.to_numpy(object).tolist()]
        shown = [list(map(self._shown, header, row)) for row in cells]
        numeric = [
            any(isinstance(c, int | float) for c in column) for column in zip(*cells, strict=True)
        ]
        markdown = text.aligned(header, shown, numeric, "pipe")
        latex = text.aligned(header, shown, numeric, "latex_booktabs")
        caption = "".join(
            LATEX_ESCAPE_RULES.get(character, character) for character in self.caption
        )
        write_text(stem.with_suffix(".csv"), text.as_csv(header, cells))
        write_text(stem.with_suffix(".md"), f"{text.escape_markdown(self.caption)}\n\n{markdown}\n")
        write_text(stem.with_suffix(".tex"), _LATEX.format(caption=caption, tabular=latex))


_LATEX = r"""% Needs the packages booktabs and adjustbox.
\begin{{table*}}
\centering
\caption{{{caption}}}
\begin{{adjustbox}}{{max width=\textwidth}}
{tabular}
\end{{adjustbox}}
\end{{table*}}
"""
