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


def example_of_decision(folder: Path) -> Query:
    """A suspected embolism. The invented values are chances in 100 of being well in 3 months."""
    files = {
        "embolism.bif": example_network("embolism"),
        "utilities.csv": "action,embolism,value\nanticoagulate,yes,92\nanticoagulate,no,97.5\n"
        "do not treat,yes,75\ndo not treat,no,100\n",
        "test_harms.csv": "test,cost\nd_dimer,0.02\nleg_ultrasound,0.05\nct_angiogram,0.4\n",
    }
    write_files({folder / name: text_writer(text) for name, text in files.items()})
    result = query(
        folder / "embolism.bif",
        given={"recent_surgery": "no", "swollen_leg": "no", "fast_pulse": "yes"},
        utilities=folder / "utilities.csv",
        costs=folder / "test_harms.csv",
    )
    write_files({folder / "embolism.xdsl": result._files()["network.xdsl"]})
    return result
