"""A model remembers the codes for missing values under which its rows were read."""

from dataclasses import replace

from bedside.modelfile import SavedModel
from bedside.tables.names import letters
from bedside.tables.options import ReadOptions, column_and_code, missing_codes


def remember_codes(saved: SavedModel, reading: ReadOptions) -> SavedModel:
    entries = missing_codes(reading)
    used = {"", *map(letters, saved.model.columns.all_names)} if entries else set()
    codes = [entry for entry in entries if letters(column_and_code(entry)[0]) in used]
    return replace(saved, about={**saved.about, "missing_codes": codes})


def with_remembered_codes(saved: SavedModel, reading: ReadOptions) -> ReadOptions:
    """Otherwise an age of 99, which meant unknown in training, would be read as 99 years."""
    if not (remembered := saved.about.get("missing_codes")):
        return reading
    return reading | {"missing": list(dict.fromkeys([*remembered, *missing_codes(reading)]))}
