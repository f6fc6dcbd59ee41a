"""`forecast` in the demo."""

from pathlib import Path

import numpy as np
import polars as pl

from bedside.commands.forecast.function import forecast
from bedside.commands.result import Result
from bedside.commands.simulate import example as simulate
from bedside.commands.simulated_patients import written
from bedside.parallel import generator


def example(folder: Path) -> Result:
    """Emergency visits in a simulated city, eight days into an outbreak."""
    simulate.example(folder)
    return forecast(
        folder / "simulated_city.csv",
        time="time",
        site="site",
        value="emergency_visits",
        neighbours=folder / "simulated_city_neighbours.csv",
        window=7,
    )


def example_of_quantiles(folder: Path) -> Result:
    """The same visits as counts, for the coming week."""
    simulate.example(folder)
    return forecast(
        folder / "simulated_city.csv",
        time="time",
        site="site",
        value="emergency_visits",
        quantiles=True,
        horizon=7,
        model="trend",
    )


def example_of_hub(folder: Path) -> Result:
    """Simulated weekly admissions in twelve regions, as their fourth winter's wave builds."""
    rng, weeks, regions = generator(0), 178, 12
    people = rng.integers(5, 120, regions) * 100_000
    peaks = (
        27
        + 52 * np.arange(4)[:, None]
        + rng.normal(0, 2, (4, 1))
        + rng.normal(0, 1.5, (4, regions))
    )
    waves = np.exp(-0.5 * ((np.arange(weeks)[:, None, None] - peaks) / 4.5) ** 2)
    rates = 0.2 + (waves * rng.lognormal(2, 0.3, peaks.shape)).sum(axis=1)
    names = np.array([f"Region {number + 1}" for number in range(regions)])
    series = pl.DataFrame(
        {
            "date": (np.datetime64("2022-07-02") + np.arange(weeks, dtype="m8[W]")).repeat(regions),
            "location": np.tile(names, weeks),
            "value": rng.poisson(rates * people / 1e5 * rng.gamma(80, 1 / 80, rates.shape)).ravel(),
        }
    )
    locations = pl.DataFrame({"location": names, "population": people})
    return forecast(
        written(folder / "simulated_admissions.csv", series),
        time="date",
        site="location",
        hub="rate-change,quantiles",
        populations=written(folder / "simulated_locations.csv", locations),
        refit_every=26,
    )
