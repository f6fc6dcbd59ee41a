"""`bedside.discover`."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Unpack

import numpy as np
import polars as pl

from bedside.commands.discover.planning import Arcs, DiscoverySettings, make_plan, read_knowledge
from bedside.commands.discover.report import document as report
from bedside.commands.discover.study import DiscoveryStudy, study_discovery
from bedside.commands.discover.variables import VariableChoice, read_variables
from bedside.commands.query.network_files import example_network, network_files
from bedside.commands.result import Result, recorded_options
from bedside.files import Writer, text_writer, write_files
from bedside.networks import bif, dot, sampling
from bedside.parallel import generator, on_cluster
from bedside.report.document import Document
from bedside.studies.lists import Names
from bedside.tables import Source, read_table, write_csv
from bedside.tables.options import ReadOptions


class Discovery(Result, DiscoveryStudy):
    """Arcs, a blanket, or both. For discrete data, `network` can be passed to `query`."""

    command = "discover"

    def _document(self) -> Document:
        return report.document(self)

    def _tables(self) -> dict[str, pl.DataFrame]:
        return report.tables(self)

    def _files(self) -> dict[str, Writer]:
        if self.network:
            return network_files(self.network._model)
        graph = report.blanket_graph(self) if self.arcs is None else report.whole_graph(self)
        return {"network.dot": text_writer(dot.write(graph.names, graph.arcs, graph.undirected))}


def discover(
    data: Source,
    *,
    target: str | None = None,
    method: str | None = None,
    bootstrap: int | None = None,
    features: Names | None = None,
    exclude: Names | None = None,
    categorical: Names | None = None,
    bins: int | None = None,
    ranks: str = "skewed",
    require: Arcs | None = None,
    forbid: Arcs | None = None,
    tier: Sequence[Names] | None = None,
    score: str | None = None,
    prior_size: float = 1.0,
    max_parents: int = 8,
    restarts: int | None = None,
    alpha: str | float = 0.01,
    max_conditioning: int = 3,
    screen: str | float | None = None,
    seed: int = 0,
    jobs: int = 1,
    scheduler: str | None = None,
    **reading: Unpack[ReadOptions],
) -> Discovery:
    """Learn which variables carry what is known about a target, and how the variables connect.

        found = bedside.discover("breathless_patients.csv", target="home_in_3_days", bootstrap=200)
        found.markov_blanket, found.arcs
        bedside.query(found.network, given={"fever": "yes"}, target="diagnosis")

    Parameters
    ----------
    target
        The column whose parents, children and Markov blanket are wanted.
    method
        For the whole network "tabu", "k2", "sparse-candidate", "mmhc" or "pc-stable"; around a
        target also "hiton", "mmpc" or "iamb". The default is "tabu", or "hiton" for a target
        among over 150 columns.
    bootstrap
        Repeat the search on this many resamples, for the confidence of each finding.
    features, exclude, categorical
        The columns to use, to leave out, and to take as categories though they hold numbers.
    bins
        Cut each column of amounts into this many groups, which makes the network discrete.
    ranks
        The columns of amounts that are replaced by normal scores: "skewed", "all" or "none".
    require, forbid
        Arcs, as "a->b,c->d", as pairs, or as a file with the columns "from" and "to".
    tier
        Groups of columns, the earliest first. No arc runs back in time.
    score, prior_size, max_parents, restarts
        For searches by score: "sparse-aic", "bic", "bdeu" or "k2"; BDeu's equivalent sample
        size; and how far the search goes.
    alpha, max_conditioning, screen
        For searches by tests: their level, the largest separating set, and the false discovery
        rate of a first screening (0.01 for over 150 columns; "none" turns it off).
    """
    options = recorded_options(locals(), "data")
    settings = DiscoverySettings(
        method, score, prior_size, alpha, screen, max_conditioning, max_parents, restarts, bootstrap
    )
    warnings: list[str] = []
    choice = VariableChoice(target, features, exclude, categorical, bins, ranks)
    variables = read_variables(read_table(data, **reading), choice, warnings)
    knowledge, origins = read_knowledge(variables, require, forbid, tier)
    plan = make_plan(variables, settings, knowledge)
    with on_cluster(scheduler):
        study = study_discovery(variables, plan, bootstrap, seed, jobs, warnings, origins)
    return Discovery._of(study, options)


def example(folder: Path) -> Discovery:
    """Patients simulated from the network of `query`'s example, and that network learnt back."""
    network = bif.parse(example_network(), "example")
    codes = sampling.draw(network, 3000, generator(0))
    columns = zip(network.names, network.states, codes, strict=True)
    patients = pl.DataFrame({name: np.array(states)[own] for name, states, own in columns})
    path = folder / "breathless_patients.csv"
    write_files({path: partial(write_csv, patients)})
    return discover(path, target="home_in_3_days", bootstrap=50)
