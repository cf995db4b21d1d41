"""Tables as Markdown, and their places in docs/evidence.md."""

import re
from pathlib import Path

import numpy as np
import pandas as pd
from filelock import FileLock

PAGE = Path(__file__).parents[1] / "docs" / "evidence.md"
MEAN = "**Mean**"


def by_rows(rows):
    """A data frame from ``{row: {column: value}}``, with rows and columns in the order given."""
    return pd.DataFrame(list(rows.values()), list(rows))


def with_mean(table):
    """The table with a last row of column means."""
    return pd.concat([table, table.mean().to_frame(MEAN).T])


def with_geometric_mean(table):
    """The table with a last row of geometric means, which suit times and their ratios."""
    return np.exp(with_mean(np.log(table))).rename({MEAN: "**Geometric mean**"})


def decimals(table, places=1):
    """The numbers as text with a fixed number of decimals."""
    return table.map(lambda value: "" if pd.isna(value) else f"{value:z.{places}f}")


def paired(first, second):
    """Two tables of percentages as one, whose cells read ``first/second``."""
    return decimals(first) + "/" + decimals(second)


def significant(value):
    """A number as text with three significant figures."""
    rounded = float(f"{value:.3g}")
    return f"{rounded:,.0f}" if abs(rounded) >= 100 or not rounded else f"{rounded:#.3g}"


def markdown(tables):
    """``{title: data frame}`` as Markdown. A title heads the row names, unless those have one."""

    def cell(value):
        if pd.isna(value):
            return ""
        return significant(value) if isinstance(value, float | np.floating) else str(value)

    def text(title, table):
        caption, corner = (f"{title}:\n\n", table.index.name) if table.index.name else ("", title)
        rows = [[corner, *table.columns], ["---"] * (table.shape[1] + 1), *table.itertuples()]
        return caption + "\n".join(f"|{'|'.join(map(cell, row))}|" for row in rows)

    return "\n\n".join(text(title, table) for title, table in tables.items())


def show(tables):
    """Print tables that are too fine for the page."""
    print(f"\n{markdown(tables)}", flush=True)


def measures():
    """The names ``module.function`` in the page's marks, in order."""
    return re.findall(r"^<!--(\w+\.\w+)-->$", PAGE.read_text("utf-8"), re.MULTILINE)


def rewrite(mark, text, path=PAGE):
    """Replace what stands between two marks. Several processes may do so at once."""
    opening, closing = f"<!--{mark}-->", f"<!--/{mark}-->"
    with FileLock(path.with_suffix(".lock")):
        before, _, rest = path.read_text("utf-8").partition(opening)
        after = rest[rest.index(closing) :]
        draft = path.with_suffix(".draft")
        draft.write_text(f"{before}{opening}\n\n{text}\n\n{after}", "utf-8")
        draft.replace(path)
