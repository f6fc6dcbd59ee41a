"""Saved models, and the kinds of outcome that they predict."""

from os import PathLike

from bedside import modelfile
from bedside.arrays import Floats
from bedside.errors import InputError
from bedside.fitted.formula import require
from bedside.modelfile import SavedModel
from bedside.modelfile.parts import UnknownPartError
from bedside.outcomes.names import KINDS, kind_named


class LoadedModel:
    """A model in memory, which serves wherever its file would."""

    def __init__(self, saved: SavedModel) -> None:
        self._saved = saved


ModelSource = str | PathLike[str] | LoadedModel


def read_model(source: ModelSource | bytes) -> SavedModel:
    if isinstance(source, LoadedModel):
        return source._saved
    if not isinstance(source, str | PathLike | bytes):
        raise InputError(
            "The model must be the path of a model.bedside, what `load` returns, or the `model` "
            f"of a result of `fit`, `define` or `calibrate`, not {type(source).__name__}."
        )
    return modelfile.read(source, _check)


def _check(saved: SavedModel, prediction: Floats) -> None:
    if saved.kind not in KINDS:
        raise UnknownPartError(saved.kind)
    require(kind_named(saved.kind).is_sound(saved.labels, prediction), "it gives no risks")
    kind_named(saved.kind).saved_record(saved)
