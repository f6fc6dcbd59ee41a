"""What the writers of network files share."""

import re
import unicodedata
from collections.abc import Callable, Sequence

from bedside.arrays import Floats
from bedside.networks.model import Network

_MOST_IN_A_ROW = 12


def numbers(table: Floats) -> str:
    return " ".join(map(repr, table.ravel().tolist()))


def distinct(originals: Sequence[str], simplify: Callable[[str], str]) -> list[str]:
    names: dict[str, str] = {}
    for original in originals:
        name = simplify(original) or "_"
        while name.lower() in names:
            name += f"_{len(names)}"
        names[name.lower()] = name
    return list(names.values())


def identifier(name: str) -> str:
    """A letter, and then letters, digits and underscores, as GeNIe and Hugin demand."""
    for sign, word in (("<=", "to_"), (">=", "from_"), ("<", "under_"), (">", "over_")):
        name = name.replace(sign, word)
    plain = re.sub(r"[\u0300-\u036f]", "", unicodedata.normalize("NFKD", name))
    plain = re.sub(r"[^A-Za-z0-9_]+", "_", plain)
    return plain if plain[:1].isalpha() else f"x{plain}"


def node_names(network: Network, simplify: Callable[[str], str] = identifier) -> list[str]:
    """Of the variables, and after them of the utilities."""
    return distinct([*network.names, *(its.name for its in network.utilities)], simplify)


def positions(network: Network) -> list[tuple[int, int]]:
    """Pixels for the nodes of `node_names`, parents above children, so that no two overlap."""
    families = [*network.parents, *(its.parents for its in network.utilities)]
    depths = [0] * len(families)
    for node in [*network.order, *range(len(network), len(families))]:
        depths[node] = 1 + max((depths[parent] for parent in families[node]), default=-1)
    places = [(0, 0)] * len(families)
    row, column, depth = 0, 0, 0
    for node in sorted(range(len(families)), key=depths.__getitem__):
        if depths[node] > depth or column == _MOST_IN_A_ROW:
            row, column, depth = row + 1, 0, depths[node]
        places[node] = (40 + 150 * column, 40 + 100 * row)
        column += 1
    return places
