import datetime

import pandas as pd
import pytest

from udsr_cli.data.labels import places_of
from udsr_cli.data.reading import read_table
from udsr_cli.data.settings import TableSettings

DAYS = [datetime.datetime(2024, 1, 5), datetime.datetime(2024, 2, 1, 9, 30)]


@pytest.mark.parametrize("writer", ["to_csv", "to_excel", "to_parquet"])
@pytest.mark.parametrize(
    ("written", "labels"),
    [
        (["01", "1", "1.10"], ("01", "1", "1.10")),
        (["Na", "NA", "-", "none"], ("Na", "-", "none")),
        (["1,2", "1,234"], ("1,2", "1,234")),
        (["Free", "Bound", "Total"], ("Free", "Bound", "Total")),
        (DAYS, ("2024-01-05", "2024-02-01 09:30:00")),
    ],
)
def test_labels_are_the_same_in_every_format(tmp_path, writer, written, labels):
    frame = pd.DataFrame({"g": written * 3}).assign(x=lambda f: f.index**2 + 0.37, y=4.25)
    path = tmp_path / {"to_csv": "t.csv", "to_excel": "t.xlsx", "to_parquet": "t.pq"}[writer]
    getattr(frame, writer)(path, index=False)
    table = read_table(path, TableSettings(group="g"))
    assert (table.groups.labels, len(table.y), table.X[0, 0]) == (labels, 3 * len(labels), 0.37)


def test_a_first_row_of_gaps_with_a_label_is_no_header(tmp_path):
    (tmp_path / "t.csv").write_text("g,x,y\na,NA,NA\na,1,7\nA,2,5\nA,4,9\nTotal,7,21\n")
    table = read_table(tmp_path / "t.csv", TableSettings(group="g"))
    assert (table.headers, table.y.tolist()) == (("x",), [7, 5, 9])
    assert "'a' and 'A' in 'g' are taken as two groups." in table.notes


def test_a_label_is_matched_by_value_only_where_that_is_safe():
    known = ["01", "1", "2", "2.5", "1E2"]
    asked = {"1": 1, "1.0": -1, "2.00": 2, "2,50": 3, "2,000": -1, "25": -1, "1D2": -1, "100": -1}
    assert places_of(list(asked), known).tolist() == list(asked.values())
