"""The files of a run by release 0.1.0, which kept no list. These names never need adding to."""

import re
from pathlib import Path

_PERFORMANCE = "measures comparisons thresholds reliability calibration_curve decision_curve"
_TABLES = {
    "calibrate": f"{_PERFORMANCE} map out_of_fold",
    "cluster": "clusters table1",
    "curve": "curve",
    "detect": "alarms clusters",
    "discover": "arcs blanket missed_arcs order_relations blanket_pairs",
    "evaluate": f"{_PERFORMANCE} roc subgroups",
    "fit": f"{_PERFORMANCE} roc subgroups sites out_of_fold importance odds_ratios optimism "
    "selection review coefficients",
    "forecast": "forecast backtest thresholds hub hub_backtest",
    "predict": "risks",
    "profile": "table1 columns",
    "query": "marginals next_tests influences joint cases",
    "simulate": "series neighbours",
    "track": "states",
}
_NETWORK = ["network.bif", "network.xml", "network.dot"]
_OTHERS = {
    "calibrate": ["model.bedside"],
    "fit": ["model.bedside"],
    "discover": _NETWORK,
    "query": _NETWORK,
}
_FIGURE = re.compile(
    "(backtest|blanket|calibration|categories|channels|confusion|curve_[a-z_]+|decision_curve"
    "|distributions|effects|elevated-sites|expected_gain|found_by_reading|history|importance"
    "|leading_arcs|levels|links|map|missing_values|network|permutations|posterior"
    "|precision_recall|profiles|reliability|risk_by_outcome|risks|roc|selection_frequency"
    "|selection_sizes|series|silhouettes|sites|stability|standardised_differences|states"
    r"|strongest_terms|subgroups|tm3n|tree|rps|wis)([-_]\d+)?\.(svg|pdf|png|tiff)"
)
# Tables and figures were written just before results.json. Some disks round times to 2 seconds.
_SECONDS_BEFORE, _SECONDS_AFTER = 120, 2


def unlisted_files(folder: Path, command: str) -> set[str]:
    """Those with a name that the command used, and the time of its results.json."""
    names = [f"{stem}.csv" for stem in _TABLES.get(command, "").split()] + _OTHERS.get(command, [])
    names += [f"figures/{p.name}" for p in folder.glob("figures/*") if _FIGURE.fullmatch(p.name)]
    written = (folder / "results.json").stat().st_mtime
    return {
        name
        for name in names
        if (folder / name).is_file()
        and -_SECONDS_BEFORE <= (folder / name).stat().st_mtime - written <= _SECONDS_AFTER
    }
