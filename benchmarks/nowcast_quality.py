"""Nowcasts

Scores are weighted interval scores over the hubs' 23 quantiles, and lower is better.

- **Germany** is COVID-19 hospitalisations, with a longest delay of 40 days. On every tenth day from
  2021-08-15 to 2022-05-22, the latest 14 days are nowcast from the reports in at the time. The peer
  is R's baselinenowcast 0.2.1000 on the same days. It has its defaults, which ignore weekdays.
- **HUS** is an outbreak of haemolytic uraemic syndrome, nowcast while it was very young.
- **Simulated** is 60 outbreaks that start from 13 cases a day, with delays of 7 days on average.
  Nowcasts do worse where fewer reports come in the first days. In 16 such outbreaks, after 10 days,
  11 intervals held the truth and the estimate was 82% of it.
- **Weekly** is FluSight's archived admissions. Each of the latest 4 weeks is judged against the
  version published 4 weeks after it.

The settings were chosen on Germany's five other age groups and their sum, on other days of the same
epidemic; on Ebola in Sierra Leone; and on simulated outbreaks. FluSight played no part. HUS is not
a blind test, since the limits for very young outbreaks were set with it in view. The prior on the
trend was set on simulated outbreaks with the German score known, and changes that score by 0.01.
"""

import time
from collections.abc import Iterator
from datetime import timedelta

import numpy as np
import polars as pl

import bedside
from bedside.commands.completed import completed
from bedside.parallel import generator
from bedside.studies.series import read_series
from bedside.surveillance.nowcast.scoring import quantiles_of
from bedside.surveillance.nowcast.simulation import FIRST_DAY, simulated_cases
from bedside.surveillance.nowcast.spread import Nowcaster
from bedside.surveillance.quantiles.distribution import covered, weighted_interval_scores
from benchmarks.harness import DATA, Finding

FOLDER = DATA / "data" / "outbreaks"
GERMANY = FOLDER / "germany_covid19_hospitalisations.csv.gz"
COLUMNS = {
    "time": "reference_date",
    "reported": "report_date",
    "site": "age_group",
    "value": "count",
}
TARGETS = {"00+": 0.60, "05-14": 0.90}


def losses(known, model, origins):
    """The score and the two coverages, for each series."""
    caster, lags, rows = Nowcaster(known, 7, model), np.arange(14), []
    for origin in origins:
        changes = caster.pending(origin)[1].draw(1000, generator(0, origin))[:, lags]
        made, final = quantiles_of(known[origin - lags, lags] + changes), known[origin - lags, -1]
        held = (covered(made, final, share) for share in (0.5, 0.95))
        rows.append([weighted_interval_scores(made, final), *held])
    return np.mean(rows, axis=(0, 2)).T


def germany() -> Iterator[Finding]:
    panel, _ = read_series(GERMANY, **COLUMNS)
    peer = pl.read_csv(DATA / "reference" / "outbreaks" / "germany_baselinenowcast.csv")
    origins = [panel.timeline.labels().index(day) for day in peer["now"].unique().sort()]
    ours, plain = (losses(panel.reports.known, m, origins) for m in ("adaptive", "chain-ladder"))
    for site, target in TARGETS.items():
        at, theirs = panel.sites.index(site), peer.filter(site=site)
        (wis, half, most), rival = ours[at], theirs["wis"].mean()
        yield Finding(
            f"Germany, ages {site}: score over the peer's",
            f"at most {target:.2f}",
            f"{wis / rival:.2f} ({wis:.2f} against {rival:.2f}); "
            f"`chain-ladder` {plain[at, 0] / rival:.2f}",
            wis / rival <= target,
        )
        yield Finding(
            "Its coverage of 95% intervals (and of 50%)",
            "90 to 98%",
            f"{most:.1%} ({half:.0%}); the peer {theirs['in_95'].mean():.1%}",
            0.9 <= most <= 0.98,
        )
    start = time.process_time()
    bedside.nowcast(GERMANY, **COLUMNS, now="2021-11-01")
    spent = time.process_time() - start
    yield Finding("All 7 groups with their backtests", "", f"{spent:.1f} s of processor time", None)


def young_outbreak() -> Iterator[Finding]:
    file = FOLDER / "hus_o104_2011_linelist.csv"
    made = bedside.nowcast(
        file, time="date_hospitalised", reported="date_reported", now="2011-06-02"
    )
    final = pl.read_csv(file).group_by(time="date_hospitalised").len()
    days = made.tables["estimates"].join(final, on="time").sort("time")
    held = days.filter(pl.col("len").is_between("low", "high"))
    week = made.recent[0].estimate
    yield Finding(
        "HUS on 2011-06-02: the last 7 days",
        "",
        f"{week.value:.0f} ({week.low:.0f} to {week.high:.0f}); {made.recent[0].reported:.0f} were "
        f"reported and {days['len'][-7:].sum()} came. 95% intervals held {len(held)} of "
        f"{len(days)} days",
        None,
    )


def doubling() -> Iterator[Finding]:
    for days in (10, 21):
        means, rows = 13 * 2 ** (np.maximum(np.arange(60) - 59 + days, 0) / 7), []
        for rng in (generator(5, days, run) for run in range(60)):
            cases = simulated_cases(means, rng, delay=7)
            now = str(FIRST_DAY + np.timedelta64(59, "D"))
            panel, _ = read_series(cases, time="onset", reported="reported", now=now)
            drawn = completed(panel, (), 0).latest_paths(7).sum(axis=(1, 2))
            low, middle, high = np.quantile(drawn, [0.025, 0.5, 0.975])
            true = (cases["onset"] >= FIRST_DAY.item() + timedelta(53)).sum()
            rows.append((middle / true, low <= true <= high))
        share, held = np.mean(rows, axis=0)
        yield Finding(
            f"Simulated, {days} days after cases start to double weekly: the last 7 days",
            "90 to 98%",
            f"95% intervals held {held:.0%}; the estimate was {share:.0%} of the truth",
            bool(0.9 <= held <= 0.98),
        )


def weekly() -> Iterator[Finding]:
    file = DATA / "data" / "surveillance" / "flusight_admissions_vintages.csv.gz"
    scores = bedside.nowcast(
        file, time="date", site="location", value="value", as_of="as_of", max_delay=4
    ).overall
    wis = ", ".join(f"`{name}` {each.wis.value:.2f}" for name, each in scores.items())
    held = scores["adaptive"].coverage_95.value
    yield Finding("Weekly versions, the last 42", "", f"{wis}; 95% intervals held {held:.0%}", None)


def measure() -> Iterator[Finding]:
    yield from germany()
    yield from young_outbreak()
    yield from doubling()
    yield from weekly()
