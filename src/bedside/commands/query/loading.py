"""A network file, read once and kept ready for many questions."""

import os
import re
from dataclasses import dataclass
from functools import cached_property

from bedside.errors import InputError, counted
from bedside.networks import bif, hugin, netica, xdsl, xmlbif
from bedside.networks.junction import JunctionTree
from bedside.networks.model import Network
from bedside.tables import Origin
from bedside.tables.codebook import Labels
from bedside.tables.content import content_of, survey, text_of

MOST_CHARACTERS = 100_000_000

_DECLARED = re.compile(rb"""<\?xml[^>]*encoding=["']((?:iso-8859|windows)-\d+)""", re.IGNORECASE)
# A format is known by how its text opens, whatever the file is called.
_FORMATS = (
    ("GeNIe", r"(?s)(?:\s|<\?.*?\?>|<!--.*?-->)*+<(?:!DOCTYPE\s+)?smile\b", xdsl.parse),
    ("XMLBIF", r"\s*<", xmlbif.parse),
    ("Netica", r"(?s)\s*// ~->\[DNET|(?:\s|//[^\n]*|/\*.*?\*/)*+bnet\b", netica.parse),
    ("Hugin", r"\s*(?:%|(?:net|class|node|discrete|continuous|decision|utility)\b)", hugin.parse),
    ("BIF", "", bif.parse),
)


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


def labels_of(model: Network) -> Labels:
    titles = {model.names[variable]: label for variable, label in model.labels.items()}
    titles |= {utility.name: utility.label for utility in model.utilities if utility.label}
    levels = {
        model.names[variable]: dict(zip(model.states[variable], labels, strict=True))
        for variable, labels in model.state_labels.items()
    }
    names = [*model.names, *(utility.name for utility in model.utilities)]
    return Labels(names, titles, levels=levels)


def load_network(source: NetworkSource) -> LoadedNetwork:
    if isinstance(source, LoadedNetwork):
        return source
    if not isinstance(source, str | os.PathLike):
        raise InputError(
            "The network must be a file, or the `network` of an earlier result, not "
            f"{type(source).__name__}. `discover` makes one of discrete columns only: see bins."
        )
    content = content_of(source)
    start = next(iter(content.pieces()), b"")
    if content.name.lower().endswith((".neta", ".hkb")):
        raise InputError(f"{content.name} is in a binary format. Save it as .dne or .net.")
    found = survey(content, None).encoding
    # Which single-byte encoding it is can only be guessed, unless the file says.
    if not found.startswith("utf") and (declared := _DECLARED.match(start)):
        found = survey(content, declared[1].decode()).encoding
    with text_of(content, found) as file:
        text = file.read(MOST_CHARACTERS + 1).removeprefix("\ufeff")
    if len(text) > MOST_CHARACTERS:
        raise InputError(
            f"{content.name} is over the limit of {MOST_CHARACTERS:,} characters for a network."
        )
    kind, parse = next((kind, parse) for kind, opens, parse in _FORMATS if re.match(opens, text))
    origin = Origin(content.name, content.path, content.sha256(), kind)
    return LoadedNetwork(parse(text, content.name), origin)
