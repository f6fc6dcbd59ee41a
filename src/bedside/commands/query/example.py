"""`query` in the demo."""

from pathlib import Path

from bedside.commands.query.function import Query, query
from bedside.commands.query.network_files import example_network
from bedside.files import text_writer, write_files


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
