"""From `detect`'s options to a method with all its settings."""

from collections.abc import Mapping
from dataclasses import fields, replace
from typing import Any

import numpy as np

from bedside.commands.declaration import flag
from bedside.commands.detect.options import DetectOptions
from bedside.errors import InputError, counted, in_words
from bedside.surveillance.alarms.baseline import holds_counts
from bedside.surveillance.alarms.cusum import Cusum
from bedside.surveillance.alarms.ears import Ears
from bedside.surveillance.alarms.farrington import FEWEST_YEARS, USUAL_YEARS, Farrington
from bedside.surveillance.alarms.joint import Joint
from bedside.tables.panel import Panel
from bedside.tables.timeline import Timeline

Method = Ears | Cusum | Farrington | Joint


def method_name(panel: Panel, options: DetectOptions) -> tuple[str, list[str]]:
    """The method, and a warning if the history rules out the one that would be the default."""
    if options.method is not None:
        return options.method, []
    if options.false_alarms is not None:
        return "joint", []
    if panel.neighbours is None and len(panel.channels) == 1:
        return "ears-c2", []
    timeline = panel.timeline
    if len(timeline) > (history := Joint.for_days(timeline.days).history):
        return "joint", []
    return "ears-c2", [
        f"Pooling evidence (joint) needs at least {counted(history + 1, timeline.noun)}, and the "
        f"series has {len(timeline)}, so ears-c2 judged each series alone."
    ]


def configured(name: str, panel: Panel, options: Mapping[str, Any]) -> Method:
    """`options` are named as the methods' fields, and are None where the user gave none."""
    method = _usual(name, panel.timeline)
    given = {key: value for key, value in options.items() if value is not None}
    own = [field.name for field in fields(method) if field.name in options]
    for key in given:
        if key not in own:
            raise InputError(
                f"{flag(key)} is not an option of {name}, which takes "
                f"{in_words(map(flag, own))}. Leave it out, or choose another --method."
            )
    method = replace(method, **given)
    if isinstance(method, Farrington):
        _check_farrington(method, panel)
    _check_history(name, method, panel)
    return method


def adjusts_for_weekdays(asked: bool | None, name: str, timeline: Timeline) -> bool:
    if asked and timeline.days != 1:
        raise InputError(f"--weekdays needs daily data, but periods are {timeline.spacing} apart.")
    # EARS and Farrington stay as published unless asked.
    return timeline.days == 1 and name in ("cusum", "joint") if asked is None else asked


def _usual(name: str, timeline: Timeline) -> Method:
    joint = Joint.for_days(timeline.days)
    if name == "joint":
        return joint
    if name == "cusum":
        return Cusum(0.001, 28 if timeline.days < 7 else 7, joint.memory)
    if name.startswith("ears"):
        return Ears(name.removeprefix("ears-"), 0.025 if "c3" in name else 0.001)
    per_year = round(timeline.per_year) if timeline.dated else 52
    if not 4 <= per_year <= 365:
        raise InputError(
            f"farrington needs periods from a day to a quarter, not {timeline.spacing}. "
            "Use --method cusum or ears-c2."
        )
    # The published settings count weeks, and keep their length in time at other steps.
    window, skipped, recent = (round(weeks * per_year / 52) for weeks in (3, 26, 4))
    return Farrington(
        per_year,
        window=window,
        seasons=min(10, per_year - 2 * window),
        skip_recent=skipped,
        min_cases_window=max(recent, 1),
    )


def _check_farrington(method: Farrington, panel: Panel) -> None:
    values = panel.values
    if (odd := ~holds_counts(values)).any():
        period, site, channel = np.unravel_index(np.argmax(odd), odd.shape)
        name = panel.series_name(int(site), int(channel))
        value = values[period, site, channel]
        kind, remedy = "not rates", "Choose columns of counts with --value"
        if value < 0:
            kind, remedy = "never below 0", "Correct it"
        raise InputError(
            f'farrington needs counts, {kind}, but "{name}" is {value:g} on '
            f"{panel.timeline.label(int(period))}. {remedy}, or use --method cusum, ears-c2 or "
            "joint."
        )
    if 2 * method.window + method.seasons > method.per_year:
        raise InputError(
            f"A year of {method.per_year} periods has no room for --window {method.window} and "
            f"--seasons {method.seasons}. Lower one of them."
        )
    seasons = method.design(method.years or FEWEST_YEARS)[1]
    if np.sum(seasons == 0) < 2 or seasons.size < np.unique(seasons).size + 2:
        raise InputError(
            "These settings leave too few past periods to fit. Raise --years or --window, or lower "
            "--skip-recent."
        )


def _check_history(name: str, method: Method, panel: Panel) -> None:
    timeline = panel.timeline
    if len(timeline) > method.history:
        return
    advice = {
        "farrington": f" That is {counted(getattr(method, 'years', 0) or FEWEST_YEARS, 'year')} "
        f"and a window; it uses {USUAL_YEARS} years where it can. Lower --years, or use --method "
        "ears-c2, which needs 10.",
        "joint": " It learns its threshold from them. Raise --false-alarms, or use --method "
        "ears-c2, which needs 10.",
    }
    raise InputError(
        f"The history is too short: {name} needs at least "
        f"{counted(method.history + 1, timeline.noun)}, and the series has {len(timeline):,}."
        f"{advice.get(name, '')}{panel.gaps_advice}"
    )
