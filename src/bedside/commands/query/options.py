"""The options of `query`."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from bedside.commands import shared_options as shared
from bedside.commands.declaration import Command, Declared, Example, Form, Option, Tour
from bedside.studies.lists import Names

if TYPE_CHECKING:
    from bedside.tables import Source

Assignments = str | Sequence[str] | Mapping[str, Any]


@dataclass(frozen=True, kw_only=True)
class QueryOptions(shared.RunOptions):
    """Ask a Bayesian network what findings imply, what to test next and what to do.

    For example:

        bedside query breathlessness.bif --given fever=no --target diagnosis --out answer
    """

    given: Assignments | None = Option(
        "A finding, as VARIABLE=STATE, or a number where states are intervals. Repeat it, or list "
        "several with commas.",
        "Findings",
        "formula",
        hint="Such as fever=no,cough=yes.",
        repeatable=True,
    ).default(None)
    target: str | None = Option(
        "The variable whose states are ranked, and about which the next test should tell.",
        "Target",
        "column",
    ).default(None)
    do: Assignments | None = Option(
        "An intervention, as VARIABLE=STATE: the variable is set, not observed.",
        "Interventions",
        "formula",
        repeatable=True,
    ).default(None)
    joint: Names | None = Option(
        "Variables whose joint posterior is wanted.", "Joint probabilities of", "columns"
    ).default(None)
    tests: Names | None = Option(
        "The variables that can be tested. By default, all that are unobserved.",
        "Possible tests",
        "columns",
    ).default(None)
    costs: "Assignments | Source | None" = Option(
        "Rank tests by information per cost: xray=30,ct=200, or a file with both columns.",
        "Costs of the tests",
        "table",
        hint="A table of two columns: the test and its cost.",
    ).default(None)
    utilities: "Source | None" = Option(
        "A table of action, state and value. The best action is found, and --costs are then on "
        "the scale of these values.",
        "Utilities",
        "table",
    ).default(None)
    cases: "Source | None" = Option(
        "A table with a row of findings for each patient. The answers go to cases.csv.",
        "File of patients",
        "table",
    ).default(None)
    max_memory: float = Option(
        "Megabytes that exact inference may use. Past it, the answers are approximate.",
        "Memory for exact answers",
        range=(0, 64_000),
    ).default(1000)
    inference: str = Option(
        "By default exact if it fits, and else the approximation that suits the network.",
        "Inference",
        unset="Recommended",
        choices=("auto", "junction-tree", "likelihood-weighting", "belief-propagation"),
    ).default("auto")
    samples: int = Option(
        "How many samples likelihood weighting draws.", "Samples", range=(100, 100_000_000)
    ).default(100_000)


COMMAND = Command(
    QueryOptions,
    tours={
        "query": Tour("What do the findings imply, and what should I test next?"),
        "test-or-treat": Tour("Should I treat, wait, or test first?", "example_of_decision"),
    },
    arguments=(
        Declared(
            "network",
            Option(
                "A network from `discover`, GeNIe, Hugin or Netica, or in BIF.", holds="network"
            ),
        ),
    ),
    form=Form(
        "Ask a network",
        "What do the findings imply, and what should I test next?",
        main=("given", "target", "cases", "tests"),
        needs="A Bayesian network from GeNIe, Hugin or Netica, or in BIF.",
        suits="network",
        downloads={"cases.csv": "each patient's answers"},
    ),
    examples={
        "breathlessness": Example(
            "Work through a diagnosis",
            "Click a breathless patient's findings, and see what to test next.",
            "query.example:example",
            "breathlessness.bif",
            {"target": ["diagnosis"], "tests": ["wheeze", "chest_xray", "d_dimer", "bnp"]},
        ),
        "embolism": Example(
            "Test or treat",
            "Click the findings of a suspected embolism, and see the best action change.",
            "query.example:example_of_decision",
            "embolism.xdsl",
            {"target": ["embolism"], "tests": ["d_dimer", "leg_ultrasound", "ct_angiogram"]},
        ),
    },
)
