"""Saved models, and the kinds of outcome that they predict."""

from os import PathLike

from bedside import modelfile
from bedside.arrays import Floats
from bedside.fitted.formula import require
from bedside.modelfile import SavedModel
from bedside.modelfile.parts import UnknownPartError
from bedside.outcomes.names import KINDS, kind_named


def read_model(source: str | PathLike[str] | bytes) -> SavedModel:
    return modelfile.read(source, _check)


def _check(saved: SavedModel, prediction: Floats) -> None:
    if saved.kind not in KINDS:
        raise UnknownPartError(saved.kind)
    require(kind_named(saved.kind).is_sound(saved.labels, prediction), "it gives no risks")
    kind_named(saved.kind).saved_record(saved)
