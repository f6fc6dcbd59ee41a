"""`bedside.query`."""

from typing import Unpack

from bedside.commands.query import report
from bedside.commands.query.answering import Effort
from bedside.commands.query.arguments import read_costs, read_findings, read_variables
from bedside.commands.query.loading import NetworkSource, labels_of, load_network
from bedside.commands.query.network_files import network_files
from bedside.commands.query.options import Assignments, QueryOptions
from bedside.commands.query.study import QueryStudy, Question, study_query
from bedside.commands.query.utilities import with_utilities
from bedside.commands.result import Result
from bedside.commands.twin import twin
from bedside.files import Writer
from bedside.studies.lists import Names
from bedside.tables import Source, read_table
from bedside.tables.codebook import Labels
from bedside.tables.options import ReadOptions


class Query(Result, QueryStudy):
    """Posteriors and advice. Pass its `network` to `query` to ask again without reading again."""

    command = "query"
    _document = report.document
    _tables = report.tables

    def _files(self) -> dict[str, Writer]:
        own = self.network._model
        return network_files(own) | ({} if self.diagram is own else network_files(self.diagram))

    @property
    def _labels(self) -> Labels:
        return labels_of(self.diagram)


def _query(network: NetworkSource, options: QueryOptions) -> Query:
    effort = Effort(options.max_memory, options.samples, options.seed, options.inference)
    loaded = load_network(network)
    model = loaded._model
    target = None if options.target is None else model.variable(options.target, "--target")
    given = read_findings(model, options.given, "--given")
    values = None if options.utilities is None else read_table(options.utilities)
    if values is not None:
        model, implied = with_utilities(model, values, target)
        target = target if implied in given else implied
    prices, origins = read_costs(model, options.costs)
    question = Question(
        given,
        read_findings(model, options.do, "--do"),
        None if target in model.decisions else target,
        read_variables(model, options.joint, "--joint"),
        read_variables(model, options.tests, "--tests"),
        prices,
    )
    table = None if options.cases is None else read_table(options.cases, **options.reading)
    origins += [] if values is None else [values.origin]
    return Query._of(study_query(loaded, question, effort, table, origins, model), options)


@twin(QueryOptions, _query)
def query(
    network: NetworkSource,
    *,
    given: Assignments | None = None,
    target: str | None = None,
    do: Assignments | None = None,
    joint: Names | None = None,
    tests: Names | None = None,
    costs: "Assignments | Source | None" = None,
    utilities: "Source | None" = None,
    cases: "Source | None" = None,
    max_memory: float = 1000,
    inference: str = "auto",
    samples: int = 100_000,
    seed: int = 0,
    jobs: int = 1,
    **reading: Unpack[ReadOptions],
) -> Query:
    """Ask a Bayesian network what findings imply, what to test next and what to do.

    first = bedside.query("breathlessness.bif", given={"fever": "no"}, target="diagnosis")
    first.marginals["diagnosis"], first.next_tests[0].variable
    bedside.query(first.network, given={"fever": "no", "bnp": "raised"}, target="diagnosis")
    """
