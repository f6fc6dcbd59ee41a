"""The commands. The command line, the web app and the demo are built from this table."""

from importlib import import_module

from bedside.commands.declaration import Command

GROUPS = {
    "Patients": {
        "evaluate": "Judge predicted risks against outcomes, and compare models.",
        "calibrate": "Repair a model's risks, or turn its scores into risks.",
        "define": "Turn a paper's coefficients or points into a model file.",
        "size": "Learn how many patients a model or its validation needs.",
        "profile": "Look at a table before modelling it.",
        "fit": "Build a risk model, and learn how good it really is.",
        "predict": "Apply a saved model to new patients.",
        "curve": "Learn whether more patients would help.",
        "cluster": "Find subtypes of patients.",
    },
    "Variables": {
        "discover": "Learn which variables matter and how they connect.",
        "query": "Ask a Bayesian network what findings imply and what to test next.",
        "effect": "Estimate what a treatment does, allowing for who got it.",
    },
    "Populations": {
        "nowcast": "Estimate the latest counts, while their reports are still coming in.",
        "growth": "Say whether counts are growing or falling, how fast, and with what Rt.",
        "forecast": "Forecast alert levels for many sites.",
        "detect": "Raise alarms where counts exceed what the past would predict.",
        "bulletin": "Write the week's page: each site's count, alarm, growth and outlook.",
        "track": "Estimate hidden states from noisy signals.",
        "simulate": "Make surveillance data whose truth is known.",
    },
}
NAMES = [name for group in GROUPS.values() for name in group]


def command(name: str) -> Command:
    return import_module(f"bedside.commands.{name}.options").COMMAND
