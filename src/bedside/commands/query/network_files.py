"""The files in which a network is saved, and the network of the examples."""

from importlib import resources

from bedside.files import Writer, text_writer
from bedside.networks import bif, dot, hugin, xdsl, xmlbif
from bedside.networks.model import Network
from bedside.networks.noisy import NoisyMax

MOST_EXPANDED_CELLS = 1_000_000


def network_files(network: Network) -> dict[str, Writer]:
    """BIF cannot hold decisions, and only .xdsl holds a noisy-MAX without its full table."""
    cells = sum(its.cells for its in network.tables if isinstance(its, NoisyMax))
    texts = {"network.xdsl": xdsl.write(network)}
    if cells <= MOST_EXPANDED_CELLS:
        texts |= {"network.net": hugin.write(network), "network.xml": xmlbif.write(network)}
        if not (network.decisions or network.utilities):
            texts["network.bif"] = bif.write(network)
    texts["network.dot"] = dot.write(network.names, network.arcs, network.arbitrary)
    return {name: text_writer(text) for name, text in texts.items()}


def example_network(name: str = "breathlessness") -> str:
    """A small network with invented probabilities, as BIF."""
    return resources.files("bedside.commands.query").joinpath(f"{name}.bif").read_text("utf-8")
