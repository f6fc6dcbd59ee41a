"""Alarms when reports come late

A simulated list of cases from 60 sites, each with 20 a day, delays of 5 days on average and no
reports at weekends. `detect` runs with its default method on each of 42 days, from the reports in
by then. In 24 sites, cases start to double every week during the first week; an outbreak that is
not found in 35 days counts as 35. False alarms are those of the other 36 sites, counted once for
each day of onset that is ever named. "As reported" tests the incomplete counts by onset, and heeds
an alarm on any of the same recent days that `--reported` watches. "When complete" waits 22 days for
each count. "By date of report" ignores onsets, and takes `--weekdays`. An alarm needs 90% of the
completions. That share was chosen on another seed of this simulation, as the lowest of 70, 80, 85,
90 and 95% that gave no more false alarms than the counts as reported. The test is not blind, since
the method was revised after this seed had been scored. Counts of false alarms this small differ by
chance.
"""

from collections.abc import Iterator
from datetime import timedelta

import numpy as np
import polars as pl

import bedside
from bedside.parallel import generator
from bedside.surveillance.nowcast.simulation import FIRST_DAY, simulated_cases
from benchmarks.harness import Finding

SITES, OUTBREAKS, PAST, DAYS, FOLLOWED, LONGEST = 60, 24, 70, 42, 35, 22


def day(number):
    return FIRST_DAY.item() + timedelta(number)


def start(site):
    return PAST + site % 7


def simulated() -> pl.DataFrame:
    def cases(site):
        growing = np.maximum(np.arange(PAST + DAYS) - start(site), 0) * (site < OUTBREAKS)
        return simulated_cases(20 * 2 ** (growing / 7), generator(1, site)).with_columns(site=site)

    return pl.concat(map(cases, range(SITES))).group_by("onset", "reported", "site").len("n")


def alarms(cases, today):
    """Each way's alarms, as sites and days."""
    known = cases.filter(pl.col("reported") <= day(today))
    shared = {"site": "site", "value": "n", "now": str(day(today)), "line_list": True}
    late = bedside.detect(known, time="onset", reported="reported", max_delay=LONGEST, **shared)
    plain = bedside.detect(known, time="onset", **shared)
    by_report = bedside.detect(known, time="reported", weekdays=True, **shared)
    watched = pl.col("time") >= late.watched_from
    for way, result, days in (
        ("`--reported`", late, watched),
        ("As reported", plain, watched),
        ("When complete", plain, pl.col("time") == str(day(today - LONGEST))),
        ("By date of report", by_report, pl.col("time") == str(day(today))),
    ):
        yield way, result.tables["alarms"].filter(days, alarm=1).select("site", "time").rows()


def measure() -> Iterator[Finding]:
    cases, waits, false = simulated(), {}, {}
    for today in range(PAST, PAST + DAYS):
        for way, raised in alarms(cases, today):
            wait = waits.setdefault(way, np.full(OUTBREAKS, FOLLOWED))
            named = false.setdefault(way, set())
            for site, time in ((int(site), time) for site, time in raised):
                if site >= OUTBREAKS:
                    named.add((site, time))
                elif time > str(day(start(site))):
                    wait[site] = min(wait[site], today - start(site))
    ours, plain = "`--reported`", "As reported"
    better = waits[ours].mean() < waits[plain].mean() and len(false[ours]) <= len(false[plain])
    for way, wait in waits.items():
        yield Finding(
            way,
            "earlier than as reported, and no more false alarms" if way == ours else "",
            f"{wait.mean():.1f} days to the alarm (standard error "
            f"{wait.std(ddof=1) / np.sqrt(OUTBREAKS):.1f}), {(wait < FOLLOWED).sum()} of "
            f"{OUTBREAKS} found; {len(false[way])} false alarms",
            bool(better) if way == ours else None,
        )
