"""The files in which a network is saved, and the network of the examples."""

from importlib import resources

from bedside.files import Writer, text_writer
from bedside.networks import bif, dot, xmlbif
from bedside.networks.model import Network


def network_files(network: Network) -> dict[str, Writer]:
    return {
        "network.bif": text_writer(bif.write(network)),
        "network.xml": text_writer(xmlbif.write(network)),
        "network.dot": text_writer(dot.write(network.names, network.arcs, network.arbitrary)),
    }


def example_network() -> str:
    """A small network with invented probabilities, as BIF."""
    return (
        resources.files("bedside.commands.query").joinpath("breathlessness.bif").read_text("utf-8")
    )
