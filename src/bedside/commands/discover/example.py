"""`discover` in the demo."""

from pathlib import Path

import numpy as np
import polars as pl

from bedside.commands.discover.function import Discovery, discover
from bedside.commands.query.network_files import example_network
from bedside.commands.simulated_patients import written
from bedside.networks import bif, sampling
from bedside.parallel import generator


def example(folder: Path) -> Discovery:
    """Patients simulated from the network of `query`'s example, and that network learnt back."""
    network = bif.parse(example_network(), "example")
    codes = sampling.draw(network, 3000, generator(0))
    columns = zip(network.names, network.states, codes, strict=True)
    patients = pl.DataFrame({name: np.array(states)[own] for name, states, own in columns})
    path = written(folder / "breathless_patients.csv", patients)
    return discover(path, target="home_in_3_days", bootstrap=50)
