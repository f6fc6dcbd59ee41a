"""Calibrated risks, honest validation and reviewer-ready reports for biomedical data."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from bedside.errors import InputError
from bedside.version import __version__

if TYPE_CHECKING:
    from bedside.commands.bulletin.function import bulletin
    from bedside.commands.calibrate.function import calibrate
    from bedside.commands.cluster.function import cluster
    from bedside.commands.curve.function import curve
    from bedside.commands.define.function import define
    from bedside.commands.demo.function import demo
    from bedside.commands.detect.function import detect
    from bedside.commands.discover.function import discover
    from bedside.commands.effect.function import effect
    from bedside.commands.evaluate.function import evaluate
    from bedside.commands.fit.function import fit
    from bedside.commands.forecast.function import forecast
    from bedside.commands.growth.function import growth
    from bedside.commands.nowcast.function import nowcast
    from bedside.commands.predict.function import predict
    from bedside.commands.predict.model import load
    from bedside.commands.profile.function import profile
    from bedside.commands.query.function import query
    from bedside.commands.simulate.function import simulate
    from bedside.commands.size.function import size
    from bedside.commands.track.function import track

__all__ = [
    "InputError",
    "__version__",
    "bulletin",
    "calibrate",
    "cluster",
    "curve",
    "define",
    "demo",
    "detect",
    "discover",
    "effect",
    "evaluate",
    "fit",
    "forecast",
    "growth",
    "load",
    "nowcast",
    "predict",
    "profile",
    "query",
    "simulate",
    "size",
    "track",
]


def __getattr__(name: str) -> Any:
    # Each function loads on first use, so that one command does not pay for the others' imports.
    if name not in __all__:
        raise AttributeError(f"module 'bedside' has no attribute '{name}'")
    module = "predict.model" if name == "load" else f"{name}.function"
    return getattr(import_module(f"bedside.commands.{module}"), name)


def __dir__() -> list[str]:
    return __all__
