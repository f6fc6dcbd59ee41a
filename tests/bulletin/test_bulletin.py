import json
from datetime import date

import numpy as np
import polars as pl
import pytest

import bedside
from bedside.commands.bulletin.result import exit_status
from bedside.parallel import generator
from bedside.surveillance.nowcast.simulation import FIRST_DAY, simulated_cases
from bedside.tables.regions import read_regions, state_tiles

STEADY = [20, 23, 18, 21, 19, 22, 20, 17, 21, 23, 19, 20, 22, 18, 21, 20]
SQUARE = [[0, 0], [1, 0], [1, 1], [0, 1], [0, 0]]
LONG = {"time": "date", "site": "site"}


def long(days=7, **sites):
    wide = pl.DataFrame(sites, nan_to_null=True)
    dates = FIRST_DAY + days * np.arange(wide.height).astype("timedelta64[D]")
    return wide.with_columns(date=dates).unpivot(index="date", variable_name="site")


def geojson(path, *features):
    made = [
        {"properties": properties, "geometry": {"type": "Polygon", "coordinates": [ring]}}
        for properties, ring in features
    ]
    path.write_text(json.dumps({"features": made}), encoding="utf-8-sig")
    return path


def test_the_page_opens_with_the_sites_that_need_attention(tmp_path):
    counts = long(Calm=STEADY, Jump=[*STEADY[1:], 70], Over=[*STEADY[2:], 70, 20])
    outlines = geojson(tmp_path / "m.json", ({"n": "calm"}, SQUARE), ({"n": "JUMP"}, SQUARE))
    result = bedside.bulletin(counts, **LONG, map=outlines)
    assert result.attention == ("Jump",)
    assert result._document().lead[0] == "1 of 3 sites needs attention: Jump."
    assert [(x.site, x.kind, x.now) for x in result.changes if x.kind == "alarm"] == [
        ("Jump", "alarm", "raised"),
        ("Over", "alarm", "none"),
    ]
    assert (result.overall.count.value, result.overall.before.value) == (110, 111)
    calm = result.sites[0].outlook
    assert 5 < calm.low < 20 < calm.high < 50
    assert result.tables["bulletin"]["site"][0] == "Jump"
    assert result.warnings == ('The map has no place for "Over". The table has every site.',)
    assert "Alarm no longer current: Over." in result.to_html()


@pytest.mark.parametrize(("cases", "status"), [(STEADY, 0), ([*STEADY, 70], 3), (STEADY[:5], 4)])
def test_it_exits_as_detect_does(cases, status):
    assert exit_status(bedside.bulletin(long(A=cases), **LONG)) == status


def test_no_all_clear_hides_a_silent_site():
    result = bedside.bulletin(long(A=STEADY, B=[*STEADY[1:], None]), **LONG)
    assert result._document().lead[0].endswith("among 2 sites, but 1 went untested: B.")
    assert result.overall is None


def test_a_total_is_not_counted_twice():
    both = np.add(STEADY, STEADY[::-1])
    result = bedside.bulletin(long(A=STEADY, B=STEADY[::-1], Nation=both), **LONG)
    assert (result.overall.site, result.overall.count.value) == ("Nation", 40)


@pytest.mark.parametrize(
    ("ohio", "verdict"),
    [
        (70, "1 of 2 sites needs attention: Ohio."),
        (20, "The total, US, needs attention, though no one site does."),
    ],
)
def test_the_nation_is_neither_added_to_some_of_its_states_nor_counted_among_them(ohio, verdict):
    nation = 30 * np.array([*STEADY[1:], 70])
    result = bedside.bulletin(long(Ohio=[*STEADY[1:], ohio], Iowa=STEADY, US=nation), **LONG)
    assert (result.overall.site, result.overall.count.value) == ("US", 2100)
    assert result._document().lead[0] == verdict


def test_a_rise_too_slow_for_the_window_still_needs_attention():
    site = bedside.bulletin(long(A=[*STEADY[:8], 20, 23, 26, 30, 34, 36, 35, 40]), **LONG).sites[0]
    assert (site.verdict, site.rising, site.attention) == ("unclear", True, True)


def test_counts_are_summed_and_rates_averaged_over_the_days_with_reports():
    weekdays = np.where(np.arange(29) % 7 < 5, 1, np.nan)
    counts, rates = bedside.bulletin(long(1, A=10 * weekdays, B=0.5 * weekdays), **LONG).sites
    assert (counts.count.value, counts.before.value, rates.count.value) == (50, 50, 0.5)
    assert counts.outlook.value == pytest.approx(50, rel=0.15)
    assert rates.outlook.value == pytest.approx(0.5, rel=0.15)


def test_last_week_is_what_could_be_said_last_week():
    cases = simulated_cases(20 * 2 ** (np.maximum(np.arange(46) - 37, 0) / 4), generator(0), 2)
    dates = {"time": "onset", "reported": "reported", "max_delay": 8}
    then, now = (bedside.bulletin(cases, **dates, now=day) for day in ("2024-02-12", "2024-02-19"))
    said = {change.kind: (change.before, change.now) for change in now.changes}
    assert said["trend"] == (then.sites[0].verdict, "growing") == ("unclear", "growing")
    site, true = now.sites[0], cases.filter(pl.col("onset") > date(2024, 2, 12)).height
    assert site.reported < site.count.low < true < site.count.high


@pytest.mark.parametrize(
    ("spelling", "weeks", "following"),
    [
        ("{}-W{:02}", [51, 52, 53], "2021-W01"),
        ("{}{:02}", [7, 8, 9], "202010"),
        ("{}WedW{}", [6, 7, 8], "2020WedW9"),
        ("W{1} {0}", [6, 7, 8], "W9 2020"),
    ],
)
def test_weeks_keep_the_files_own_labels(spelling, weeks, following):
    labels = [spelling.format(2020, week) for week in weeks]
    result = bedside.bulletin(pl.DataFrame({"week": labels, "cases": [5, 9, 7]}), time="week")
    assert result._document().title == f"Bulletin for {labels[-1]}"
    assert result.situation.completed.panel.timeline.name(3) == following


def test_states_get_tiles_and_numbered_sites_do_not():
    tiles = state_tiles(["texas", "Ohio", "NY", "Utah", "US"]).regions
    assert {x.label: x.site for x in tiles if x.site >= 0} == {"TX": 0, "OH": 1, "NY": 2, "UT": 3}
    assert len({tuple(x.polygons[0][0][0]) for x in tiles}) == 52
    assert state_tiles([str(number) for number in range(1, 51)]) is None
    assert state_tiles(["Georgia", "Armenia", "Azerbaijan"]) is None


def test_a_map_stays_in_one_piece_across_the_date_line(tmp_path):
    east, west = (np.add(SQUARE, [x, 0]).tolist() for x in (178, -180))
    file = geojson(tmp_path / "m.json", ({"code": 1}, east), ({"code": 2}, west))
    regions = read_regions(file, ["02", "01"]).regions
    assert [x.site for x in regions] == [1, 0]
    assert np.ptp([x.polygons[0][0][:, 0] for x in regions]) == pytest.approx(3, abs=0.01)


@pytest.mark.parametrize(
    ("feature", "said"),
    [(({"name": "Kent"}, SQUARE), 'first feature has "Kent"'), (({}, [[0]]), "is not a GeoJSON")],
)
def test_a_wrong_map_is_explained(tmp_path, feature, said):
    with pytest.raises(bedside.InputError, match=said):
        read_regions(geojson(tmp_path / "m.json", feature), ["A"])
