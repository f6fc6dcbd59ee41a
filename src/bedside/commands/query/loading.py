"""A network file, read once and kept ready for many questions."""

import os
from dataclasses import dataclass
from functools import cached_property

from bedside.errors import InputError, counted
from bedside.networks import bif, xmlbif
from bedside.networks.junction import JunctionTree
from bedside.networks.model import Network
from bedside.tables import Origin
from bedside.tables.content import content_of, survey, text_of

MOST_CHARACTERS = 100_000_000


@dataclass(frozen=True, eq=False, repr=False)
class LoadedNetwork:
    """Pass it to `query` in place of a file. It keeps its junction tree; threads may share it."""

    _model: Network
    _origin: Origin | None = None

    @property
    def states(self) -> dict[str, tuple[str, ...]]:
        """The states of each variable."""
        return dict(zip(self._model.names, self._model.states, strict=True))

    @cached_property
    def _tree(self) -> JunctionTree:
        return JunctionTree(self._model)

    def __repr__(self) -> str:
        size = f"{counted(len(self._model), 'variable')}, {counted(len(self._model.arcs), 'arc')}"
        return f"<Bayesian network: {size}>"


NetworkSource = str | os.PathLike[str] | LoadedNetwork


def load_network(source: NetworkSource) -> LoadedNetwork:
    if isinstance(source, LoadedNetwork):
        return source
    if not isinstance(source, str | os.PathLike):
        raise InputError(
            "The network must be a BIF or XMLBIF file, or the `network` of an earlier result, "
            f"not {type(source).__name__}. `discover` makes one of discrete columns only: see bins."
        )
    content = content_of(source)
    with text_of(content, survey(content, None).encoding) as file:
        text = file.read(MOST_CHARACTERS + 1).removeprefix("\ufeff")
    if len(text) > MOST_CHARACTERS:
        raise InputError(
            f"{content.name} is over the limit of {MOST_CHARACTERS:,} characters for a network."
        )
    parse, kind = (xmlbif.parse, "XMLBIF") if text.lstrip()[:1] == "<" else (bif.parse, "BIF")
    origin = Origin(content.name, content.path, content.sha256(), kind)
    return LoadedNetwork(parse(text, content.name), origin)
