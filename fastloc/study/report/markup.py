"""A table of formatted cells, as plain text, Markdown or LaTeX. Users' names stay text in each."""

import html
import re
from collections.abc import Callable, Collection
from typing import NamedTuple

from fastloc.base.text import columns, printable

_LATEX = {
    **{char: f"\\{char}" for char in "&%$#_{}"},
    **{char: f"{{{char}}}" for char in "[]"},  # after a line break, [ would start an argument
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "*": r"$^{*}$",
    "±": r"$\pm$",
    "µ": r"$\mu$",
}


class TextTable(NamedTuple):
    """A table whose cells are already formatted."""

    header: list[str]
    rows: list[list[str]]
    best: Collection[tuple[int, int]] = ()  # the row and column of each cell to print in bold
    footer: int = 0  # how many of the last rows sum up the others

    def to_text(self) -> str:
        """Align the cells for a terminal."""
        return columns([self.header, *self.rows], "<" + ">" * len(self.header))

    def to_markdown(self) -> str:
        """Return a Markdown table."""
        header, *rows = self._cells(escape_markdown, "**{}**")
        rule = ["---"] + ["---:"] * (len(header) - 1)
        return "\n".join(f"| {' | '.join(row)} |" for row in [header, rule, *rows])

    def to_latex(self, caption: str) -> str:
        """Return a `table` environment, for the package booktabs.

        If the document also loads graphicx, a wide table shrinks to fit the page.
        """
        header, *rows = (
            " & ".join(row) + r" \\" for row in self._cells(escape_latex, r"\textbf{{{}}}")
        )
        if self.footer:
            rows.insert(-self.footer, r"\midrule")
        lines = [
            r"\begin{table}",
            r"\centering",
            rf"\caption{{{escape_latex(caption)}}}\smallskip",
            r"\providecommand{\resizebox}[3]{#3}",
            r"\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%",
            rf"\begin{{tabular}}{{l{'r' * (len(self.header) - 1)}}}",
            *(r"\toprule", header, r"\midrule", *rows, r"\bottomrule"),
            r"\end{tabular}}",
            r"\end{table}",
        ]
        return "\n".join(lines)

    def _cells(self, escape: Callable[[str], str], bold: str) -> list[list[str]]:
        cells = [list(map(escape, row)) for row in [self.header, *self.rows]]
        for row, column in self.best:
            cells[row + 1][column] = bold.format(cells[row + 1][column])
        return cells


def escape_markdown(text: str) -> str:
    """Keep text from being read as Markdown or HTML."""
    return re.sub(r"[\\`*_\[\]|$~]", r"\\\g<0>", html.escape(printable(text), quote=False))


def escape_latex(text: str) -> str:
    """Keep text from being read as LaTeX."""
    escaped = printable(text).translate(str.maketrans(_LATEX))
    return re.sub(r"-(?=-)|[!?`](?=`)|'(?=')", r"\g<0>{}", escaped)  # these pairs are ligatures
