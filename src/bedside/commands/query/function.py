"""`bedside.query`."""

from pathlib import Path
from typing import Unpack

import polars as pl

from bedside.commands.query import report
from bedside.commands.query.answering import Effort
from bedside.commands.query.arguments import Assignments, read_costs, read_findings, read_variables
from bedside.commands.query.loading import NetworkSource, load_network
from bedside.commands.query.network_files import example_network, network_files
from bedside.commands.query.study import QueryStudy, Question, study_query
from bedside.commands.result import Result, recorded_options
from bedside.files import Writer, text_writer, write_files
from bedside.report.document import Document
from bedside.studies.lists import Names
from bedside.tables import Source, read_table
from bedside.tables.options import ReadOptions


class Query(Result, QueryStudy):
    """Posteriors and advice. Pass its `network` to `query` to ask again without reading again."""

    command = "query"

    def _document(self) -> Document:
        return report.document(self)

    def _tables(self) -> dict[str, pl.DataFrame]:
        return report.tables(self)

    def _files(self) -> dict[str, Writer]:
        return network_files(self.network._model)


def query(
    network: NetworkSource,
    *,
    given: Assignments | None = None,
    target: str | None = None,
    do: Assignments | None = None,
    joint: Names | None = None,
    tests: Names | None = None,
    costs: "Assignments | Source | None" = None,
    cases: "Source | None" = None,
    max_memory: float = 1000,
    samples: int = 100_000,
    seed: int = 0,
    jobs: int = 1,
    **reading: Unpack[ReadOptions],
) -> Query:
    """Ask a Bayesian network what findings imply, and what to test next.

        first = bedside.query("breathlessness.bif", given={"fever": "no"}, target="diagnosis")
        first.marginals["diagnosis"], first.next_tests[0].variable
        bedside.query(first.network, given={"fever": "no", "bnp": "raised"}, target="diagnosis")

    Parameters
    ----------
    network
        A BIF or XMLBIF file, or the `network` of an earlier result of `query` or `discover`.
    given, do
        What was observed, and what is set by intervention: `{variable: state}` or "a=x,b=y".
    target
        The variable whose states are ranked, and about which the next test should tell.
    joint
        Variables whose joint posterior is wanted.
    tests, costs
        The variables that can be tested, and `{test: cost}` or a table of both.
    cases
        A table with a row of findings for each patient, read with the `reading` options.
    max_memory, samples
        If exact inference would need more megabytes than this, so many samples are drawn instead.
    jobs
        Taken for the sake of uniformity: a query uses one core.
    """
    options = recorded_options(locals(), "network")
    effort = Effort(max_memory, samples, seed)
    loaded = load_network(network)
    model = loaded._model
    prices, origins = read_costs(model, costs)
    question = Question(
        read_findings(model, given, "--given"),
        read_findings(model, do, "--do"),
        None if target is None else model.variable(target, "--target"),
        read_variables(model, joint, "--joint"),
        read_variables(model, tests, "--tests"),
        prices,
    )
    table = None if cases is None else read_table(cases, **reading)
    if table is not None:
        options["cases"] = table.origin.name
    return Query._of(study_query(loaded, question, effort, table, origins), options)


def example(folder: Path) -> Query:
    """An older patient without fever, in a network whose probabilities are invented."""
    files = {
        "breathlessness.bif": example_network(),
        "test_costs.csv": "test,cost\nwheeze,1\nchest_xray,30\nd_dimer,12\nbnp,20\n",
        "breathless_cases.csv": "patient,age,fever,wheeze,chest_xray\n"
        "A,65_or_over,yes,no,consolidation\nB,under_65,no,,clear\nC,65_or_over,no,yes,\n",
    }
    write_files({folder / name: text_writer(text) for name, text in files.items()})
    return query(
        folder / "breathlessness.bif",
        given={"age": "65_or_over", "fever": "no", "leg_swelling": "one"},
        target="diagnosis",
        tests="wheeze,chest_xray,d_dimer,bnp",
    )
