"""pandas frames and columns of labels, as the tables that a schema reads."""

import sys
from collections.abc import Sequence
from typing import Any

import numpy as np

from . import _hone
from ._arrays import columns, readable


def is_frame(values: object) -> bool:
    pandas = sys.modules.get("pandas")
    return pandas is not None and isinstance(values, pandas.DataFrame)


def table_of(frame: Any, known: Sequence[str] = ()) -> _hone.Table:
    """Columns that are just numbered from zero have no names, unless the model knows them."""
    names = [str(name) for name in frame.columns]
    if known and list(frame.columns) == list(range(len(names))) and set(known).isdisjoint(names):
        names = [""] * len(names)
    table = _hone.Table()
    for name, (_, column) in zip(names, frame.items(), strict=True):
        if column.dtype.kind == "c":
            raise TypeError("a network takes real numbers")
        if column.dtype.kind in "fiu":
            values = column.to_numpy(np.float64, na_value=np.nan)
            table.add_numbers(name, readable(columns(values), np.float64))
        elif column.dtype.kind in "Mm":  # As `to_csv` spells them.
            table.add_texts(name, texts_of(column.astype(str).where(column.notna())), False)
        else:
            table.add_texts(name, texts_of(column), column.dtype.name == "category")
    return table


def texts_of(column: Any) -> list[str]:
    if hasattr(column, "isna"):
        cells = zip(np.ravel(column.to_numpy(object)), np.ravel(column.isna()), strict=True)
    else:
        cells = zip(*np.broadcast_arrays(np.ravel(np.array(column, object)), False), strict=True)
    return [
        "" if is_gap or cell is None or cell != cell else _spelling(cell) for cell, is_gap in cells
    ]


def _spelling(cell: object) -> str:
    return cell.decode() if isinstance(cell, bytes) else str(cell)


def labels_of(texts: list[str]) -> _hone.Table:
    table = _hone.Table()
    table.add_texts("targets", texts, False)
    return table


def is_text(targets: Any) -> bool:
    array = np.asarray(targets)
    return array.dtype.kind in "SUT" or (
        array.dtype.kind == "O" and any(isinstance(cell, str | bytes) for cell in array.flat)
    )


def spells_classes(targets: Any, classes: list[str], prefers_spelling: bool) -> bool:
    """Whether numbers are the names of these classes, and not their places."""
    if classes == [str(k) for k in range(len(classes))] or np.size(targets) != len(targets):
        return False
    texts = sorted(
        set(texts_of(targets if np.asarray(targets).dtype == object else np.unique(targets))) - {""}
    )
    try:
        named = labels_of(texts).targets(classes)
    except ValueError:
        return prefers_spelling and not _hone.has_word(classes)
    places = [] if prefers_spelling else labels_of(texts).targets([])
    if places and places != named and set(places) <= set(range(len(classes))):
        raise ValueError(
            "the targets could be the classes' names or places: give the names as text"
        )
    return True


def require_same_rows(inputs: Any, targets: Any) -> None:
    if len(inputs) != len(targets):
        raise ValueError(f"there are {len(inputs)} samples, but {len(targets)} targets")
    if is_frame(inputs) and hasattr(targets, "iloc") and not inputs.index.equals(targets.index):
        raise ValueError("the inputs and the targets have different indexes: align them")
