import polars as pl
import pytest

from bedside.studies.series import read_series
from tests.series.samples import dates


@pytest.fixture
def read(tmp_path):
    def read(table, days=7, **options):
        path = tmp_path / "series.csv"
        if isinstance(table, str):
            path.write_text(table)
        else:
            frame = pl.DataFrame(table, strict=False).fill_nan(None)
            frame.insert_column(0, pl.Series("date", dates(len(frame), days))).write_csv(path)
            options["time"] = "date"
        return read_series(path, **options)[0]

    return read
