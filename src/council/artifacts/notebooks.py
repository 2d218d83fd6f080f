"""Jupyter notebooks, as the source of their cells."""

from pydantic import ValidationError

from council.core.record import Record

OUTPUTS = "a notebook's outputs and metadata"


class _Cell(Record):
    cell_type: str
    source: list[str] | str


class _Notebook(Record):
    cells: list[_Cell]


def is_notebook(path: str) -> bool:
    return path.casefold().endswith(".ipynb")


def cells_of(path: str, text: str) -> str | None:
    """Each cell under a `# %%` line, as editors write them. None for what is not a notebook."""
    if not is_notebook(path):
        return None
    try:
        cells = _Notebook.model_validate_json(text).cells
    except ValidationError:
        return None
    written = (f"# %% [{cell.cell_type}]\n{''.join(cell.source)}\n" for cell in cells)
    return "\n".join(written).replace("\r\n", "\n") or "# (no cells)\n"
