"""Reading a Parquet file into columns."""

from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from udsr_cli.data.columns import Column, decimal_mark
from udsr_cli.data.settings import TableSettings, check_size
from udsr_cli.errors import UsageError


def read_parquet(
    path: Path, settings: TableSettings, notes: list[str], keep_text: bool
) -> list[Column]:
    try:
        with path.open("rb") as raw:
            file = pq.ParquetFile(raw)
            check_size(file.metadata.num_rows, len(file.schema_arrow))
            table = file.read(use_threads=False)
    except pa.ArrowException as error:
        raise UsageError(f"It is not a Parquet file, or it is damaged: {error}") from None
    columns = []
    keep_text = keep_text or settings.needs_text
    for name, array in _with_index_first(table):
        column = Column(name, keep_text)
        # By way of its digits, 0.1 stays 0.1, and the search can tell how precise it is.
        by_digits = pa.types.is_float32(array.type) or pa.types.is_decimal(array.type)
        if by_digits or pa.types.is_floating(array.type) or pa.types.is_integer(array.type):
            cells = array.cast(pa.string()).fill_null("").to_pylist() if keep_text else []
            array = array.cast(pa.string()) if by_digits else array
            column.add_numbers(array.cast(pa.float64(), safe=False).to_numpy(), cells)
        else:
            cells = ["" if value is None else str(value) for value in array.to_pylist()]
            rows = [(line, [cell]) for line, cell in enumerate(cells, 1)]
            labels = [0] if settings.is_group_column(column.header) else []
            decimal = settings.decimal or decimal_mark(rows, ",", labels) or "point"
            column.add_cells(range(1, len(cells) + 1), cells, decimal)
        columns.append(column)
    return columns


def _with_index_first(table: pa.Table) -> list[tuple[str, pa.ChunkedArray]]:
    """Names and columns in a CSV's order. pandas stores its index last, or a range as its ends."""
    index = (table.schema.pandas_metadata or {}).get("index_columns", [])
    ranges = [
        (str(each["name"]), pa.chunked_array([range(each["start"], each["stop"], each["step"])]))
        for each in index
        if isinstance(each, dict) and each["name"] not in (None, *table.column_names)
    ]
    # A program that filters the rows may copy the metadata unchanged.
    ranges = [(name, array) for name, array in ranges if len(array) == len(table)]
    stored = zip(table.column_names, table.columns, strict=True)
    return ranges + sorted(stored, key=lambda pair: pair[0] not in index)
