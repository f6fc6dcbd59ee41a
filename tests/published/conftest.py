import itertools

import polars as pl
import pytest

import bedside
from bedside import modelfile


@pytest.fixture
def defined(tmp_path):
    """The path of the model that a table of terms and numbers defines."""
    numbers = itertools.count()

    def define(terms, heading="coefficient", **options):
        table = pl.DataFrame({"term": list(terms), heading: list(map(str, terms.values()))})
        return written(bedside.define(table, **options))

    def written(result):
        path = tmp_path / f"{next(numbers)}" / "model.bedside"
        path.parent.mkdir()
        with path.open("wb") as file:
            modelfile.write(result.saved, file)
        return path

    define.written = written
    return define
