"""Puts measured tables and plots into the docs."""

import re
from collections.abc import Iterable, Sequence
from pathlib import Path

import matplotlib
from matplotlib.figure import Figure


def table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    lines = [f"| {' | '.join(row)} |" for row in (header, *rows)]
    lines.insert(1, "|---|" + "--:|" * (len(header) - 1))
    return "\n".join(lines)


def put_figures(page: Path, figures: str, name: str = "figures") -> None:
    """Replace what stands between `<!-- name -->` and `<!-- end of name -->`."""
    old = re.compile(f"(?<=<!-- {name} -->\n).*(?=<!-- end of {name} -->)", re.DOTALL)
    page.write_text(old.sub(lambda _: f"{figures}\n", page.read_text("utf-8")), "utf-8")


def save_svg(figure: Figure, path: Path) -> None:
    """The same figures always give the same bytes."""
    with matplotlib.rc_context({"svg.fonttype": "none", "svg.hashsalt": "kanwu"}):
        figure.savefig(path, metadata={"Date": None})
