"""`bedside.discover`."""

from collections.abc import Sequence
from typing import Unpack

from bedside.commands.discover.options import Arcs, DiscoverOptions
from bedside.commands.discover.planning import idle_options, make_plan, read_knowledge
from bedside.commands.discover.report import document as report
from bedside.commands.discover.study import DiscoveryStudy, study_discovery
from bedside.commands.discover.variables import read_variables
from bedside.commands.query.network_files import network_files
from bedside.commands.result import Result
from bedside.commands.twin import twin
from bedside.files import Writer, text_writer
from bedside.networks import dot
from bedside.studies.lists import Names
from bedside.tables import Source, read_table
from bedside.tables.options import ReadOptions


class Discovery(Result, DiscoveryStudy):
    """Arcs, a blanket, or both. For discrete data, `network` can be passed to `query`."""

    command = "discover"
    _document = report.document
    _tables = report.tables

    def _files(self) -> dict[str, Writer]:
        if self.network:
            return network_files(self.network._model)
        graph = report.blanket_graph(self) if self.arcs is None else report.whole_graph(self)
        return {"network.dot": text_writer(dot.write(graph.names, graph.arcs, graph.undirected))}


def _discover(data: Source, options: DiscoverOptions) -> Discovery:
    warnings: list[str] = []
    variables = read_variables(read_table(data, **options.reading), options, warnings)
    knowledge, origins = read_knowledge(variables, options.require, options.forbid, options.tier)
    plan = make_plan(variables, options, knowledge)
    warnings += idle_options(variables, options, plan.method)
    study = study_discovery(
        variables, plan, options.bootstrap, options.seed, options.jobs, warnings, origins
    )
    return Discovery._of(study, options)


@twin(DiscoverOptions, _discover)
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
    """
