"""Coverage of growth rates and of Rt

Each figure is the share of 95% intervals that held the truth. A simulated row has 360 series of
daily counts over 70 days, with a weekly pattern.

- **Steady rate** series change by −30%, 0 or +60% a week for the last four weeks, and end at 15 or
  150 cases a day. They have negative binomial noise of 15% or 35%, whose extra cases infect nobody.
- **Renewal** series have an Rt of 0.85, 1 or 1.25 for the last four weeks, from 30 or 150 cases a
  day. They have the same noise, but its cases infect others.
- **Late reports** take 5 days on average, and none come at weekends. Sites are nowcast six at a
  time, on every day of the week.
- **Germany** has no true rate, so each interval is compared with the estimate from complete counts.
  That is done on every tenth day from 2021-08-15 to 2022-05-22, in the six age groups and their
  total.

The form of Rt's interval was chosen on similar simulations without late reports. It allows for
noise that infects others, so it is too wide where noise does not and the serial interval is short.
"""

from collections.abc import Iterator
from itertools import product

import numpy as np
import polars as pl

import bedside
from bedside.parallel import generator
from bedside.surveillance.growth.reproduction import from_growth, gamma_serial_interval
from bedside.surveillance.nowcast.simulation import FIRST_DAY, with_reports
from benchmarks.harness import Finding
from benchmarks.nowcast_quality import COLUMNS, GERMANY

DAYS, CHANGING, REPEATS, TOGETHER = 70, 28, 30, 6
WEEK = np.array([1.2, 0.9, 0.6, 0.9, 1.1, 1.15, 1.15])
NOISES = (0.15, 0.35)
SERIALS = {"influenza": (2.6, 1.5), "COVID-19": (4.7, 2.9), "SARS": (8.4, 3.8)}


def noisy(means, noise, rng):
    return rng.poisson(means * rng.gamma(noise**-2, noise**2, np.shape(means)))


def steady_rate(rng, serial):
    """Days by series, and each series' rate and Rt."""
    cases = list(product(np.log([0.7, 1, 1.6]) / 7, (15, 150), NOISES)) * REPEATS
    rate, level, noise = np.array(cases).T
    day = np.arange(DAYS)[:, None]
    means = level * np.exp(rate * np.maximum(day - DAYS + 1, -CHANGING)) * WEEK[day % 7]
    return noisy(means, noise, rng), rate, from_growth(rate, gamma_serial_interval(*serial))


def renewal(rng, serial):
    rt, level, noise = np.array(list(product((0.85, 1, 1.25), (30, 150), NOISES)) * REPEATS).T
    shares = gamma_serial_interval(*serial)[1:41]
    counts = np.tile(level, (len(shares) + DAYS, 1))
    for day in range(DAYS):
        mean = shares[::-1] @ counts[day : day + len(shares)]
        mean = mean * rt if day >= DAYS - CHANGING else level
        counts[day + len(shares)] = noisy(mean * WEEK[day % 7], noise, rng)
    return counts[-DAYS:].astype(int), None, rt


def on_time(counts, **options):
    days = FIRST_DAY + np.arange(DAYS).astype("timedelta64[D]")
    return bedside.growth(pl.DataFrame(counts).with_columns(day=days), time="day", **options).trends


def late(counts, rng, allowed, **options):
    trends = []
    for first in range(0, counts.shape[1], TOGETHER):
        shift = pl.duration(days=first // TOGETHER % 7)
        cases = pl.concat(
            with_reports(np.append([0] * (first // TOGETHER % 7), series).astype(int), rng)
            .group_by("onset", "reported")
            .len("n")
            .with_columns(site=site)
            for site, series in enumerate(counts[:, first : first + TOGETHER].T)
        )
        now = pl.select(pl.lit(FIRST_DAY.item()) + shift + pl.duration(days=DAYS - 1)).item()
        known = cases.filter(pl.col("reported") <= now)
        how = {"reported": "reported"} if allowed else {"line_list": True}
        columns = {"time": "onset", "site": "site", "value": "n", "now": str(now)}
        trends += bedside.growth(known, **columns, **how, **options).trends
    return trends


def coverage(work, estimates, truth, aimed=True) -> Finding:
    low, high = np.array([(each.low, each.high) for each in estimates]).T
    known = ~np.isnan(low)
    held = np.mean(((low <= truth) & (truth <= high))[known])
    text = f"{held:.1%}" + f"; {np.sum(~known)} had too few cases" * int(not known.all())
    return Finding(work, "90 to 98%" * aimed, text, bool(0.9 <= held <= 0.98) if aimed else None)


def simulated() -> Iterator[Finding]:
    for seed, (epidemic, name) in enumerate(product((steady_rate, renewal), SERIALS)):
        rng, options = generator(3, seed), {"serial_interval": SERIALS[name]}
        counts, rate, rt = epidemic(rng, SERIALS[name])
        runs = {"": on_time(counts, **options)}
        if name == "COVID-19":
            runs[", late reports"] = late(counts, rng, True, **options)
        title = "Renewal" if rate is None else "Steady rate"
        for how, trends in runs.items():
            if rate is not None and name == "COVID-19":
                yield coverage(f"{title}{how}: the rate", [each.rate for each in trends], rate)
            work = f"{title}{how}: Rt, serial interval of {SERIALS[name][0]} days"
            yield coverage(work, [each.rt for each in trends], rt)
        if name == "COVID-19" and rate is not None:
            ignored = [each.rate for each in late(counts, rng, False)]
            yield coverage(f"{title}, late reports ignored: the rate", ignored, rate, False)
        if name == "COVID-19":
            cori = [each.rt for each in on_time(counts, method="cori", **options)]
            yield coverage(f"{title}: Rt by `--method cori`", cori, rt, False)


def germany() -> Iterator[Finding]:
    cases = pl.read_csv(GERMANY)
    final = bedside.growth(cases, **(COLUMNS | {"reported": None}), line_list=True).tables["growth"]
    rates, later = [], []
    for day in np.arange("2021-08-15", "2022-05-23", 10, "datetime64[D]").astype(str).tolist():
        rates += [each.rate for each in bedside.growth(cases, **COLUMNS, now=day).trends]
        later += final.filter(time=day)["rate"].to_list()
    yield coverage("Germany: the rate from complete counts", rates, np.array(later), False)


def measure() -> Iterator[Finding]:
    yield from simulated()
    yield from germany()
