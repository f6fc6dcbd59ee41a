import numpy as np
import pytest
from numpy.testing import assert_array_equal

from bedside import InputError
from bedside.studies.series import read_series

NAN = np.nan
WIDE = "date,North,South,East\n2024-01-01,1,5,0\n2024-01-08,2,,0\n2024-01-22,4,8,0\n"


@pytest.fixture
def read(tmp_path):
    def read(text, neighbours=None, **options):
        (tmp_path / "series.csv").write_text(text)
        if neighbours:
            options["neighbours"] = tmp_path / "links.csv"
            options["neighbours"].write_text(neighbours)
        return read_series(tmp_path / "series.csv", time="date", **options)[0]

    return read


def test_wide_and_shuffled_long_tables_agree_and_gaps_are_missing(read):
    long = "site,date,n\nSouth,2024-01-22,8\nNorth,2024-01-08,2\nnorth ,2024-01-01,1\n"
    long += "South,2024-01-01,5\nNorth,2024-01-22,4\nNorth,2024-01-29,\n"
    for panel in (read(WIDE, value="North,South"), read(long, site="site")):
        assert panel.sites == ("North", "South")
        assert_array_equal(panel.values[:, :, 0], [[1, 5], [2, NAN], [NAN, NAN], [4, 8]])


def test_default_channels_leave_out_codes_calendars_and_the_true_state(read):
    text = "date,site,fips,week,visits,deaths,state\n2024-01-01,a,1,1,5,0,0\n"
    text += "2024-01-08,a,1,2,6,1,1\n2024-01-01,b,2,1,7,0,0\n2024-01-08,b,2,2,8,0,0\n"
    panel = read(text, site="site")
    assert panel.channels == ("visits", "deaths")
    assert panel.values[1].tolist() == [[6, 1], [8, 0]]


def test_a_column_with_a_stray_word_is_not_dropped(read):
    with pytest.raises(InputError, match='line 3, column "South"'):
        read(WIDE.replace("2,,0", "2,late,0"))


@pytest.mark.parametrize(
    "marks", [("0", "0", "61030"), ("", "", "yes"), ("false", "false", "true")]
)
def test_a_mark_of_incomplete_rows_is_a_warning_and_no_series(read, marks):
    rows = [f"2024-01-0{day},{9 - day},{mark}" for day, mark in enumerate(marks, 1)]
    panel = read("\n".join(["date,cases,Incomplete", *rows]))
    assert panel.sites == ("cases",)
    assert "from 2024-01-03 on as incomplete" in " ".join(panel.warnings)
    settled = read("\n".join(["date,cases,Incomplete", *rows, f"2024-01-04,7,{marks[0]}"]))
    assert "incomplete" not in " ".join(settled.warnings)


def test_duplicates_name_both_lines_and_the_remedy(read):
    with pytest.raises(InputError, match=r'line 3 is a duplicate.*line 2.*--site "town"'):
        read("date,town,n\n2024-01-01,a,1\n2024-01-01,b,2\n2024-01-08,a,2\n")


def test_sites_dated_on_different_weekdays_are_refused(read):
    rows = [f"2024-01-{day + 7 * week:02},{day},3\n" for week in range(4) for day in (1, 2)]
    with pytest.raises(InputError, match="out of step"):
        read("date,site,n\n" + "".join(rows), site="site")


@pytest.mark.parametrize(
    "links",
    [
        "a,b\nNorth,South\n",
        "from,to\nsouth,NORTH\nNorth,South\nEast,East\nEast,\n",
        "North,South\nSouth,North\n",
        "North,South\nEast,East\n",
        "km,a,b\n12,North,South\n",
        ",North,South,East\nNorth,0,1,0\nSouth,1,0,0\nEast,0,0,0\n",
    ],
)
def test_neighbours_in_their_usual_forms(read, links):
    assert read(WIDE, links).neighbours.tolist() == [[0, 1]]


def test_neighbours_must_name_sites_of_the_file(read):
    with pytest.raises(InputError, match=r'line 2.*"Suoth" matches no site.*"South"'):
        read(WIDE, "a,b\nNorth,Suoth\n")
    assert read(WIDE, "a,b\nNorth,South\n", value="North,East").neighbours.shape == (0, 2)


def test_vintages_give_the_data_as_they_stood(read):
    text = "as_of,date,n\n2024-01-09,2024-01-01,3\n2024-01-02,2024-01-01,1\n"
    panel = read(text + "2024-01-09,2024-01-08,5\n", as_of="as_of")
    assert panel.values.ravel().tolist() == [3, 5]
    assert_array_equal(panel.as_of(np.datetime64("2024-01-08")).values.ravel(), [1, NAN])
    assert np.isnan(panel.as_of(np.datetime64("2024-01-01")).values).all()
    assert panel.head(1).as_of(np.datetime64("2024-02-01")).values.ravel().tolist() == [3]


@pytest.mark.parametrize(
    ("file", "options", "shape", "first"),
    [
        ("ilinet_states_fluview.csv.gz", "YEAR,WEEK REGION", (815, 55, 1), "2010-10-03"),
        ("ilinet_hhs_regions_fluview.csv", "YEAR,WEEK REGION", (1179, 10, 1), "1997-09-28"),
        ("flubybw_counts.csv", "year,week", (416, 140, 1), "2001-01-01"),
        ("nyc_covid_data-by-day.csv", "date_of_interest", (2054, 53, 1), "2020-02-29"),
        ("nyc_covid-like-illness.csv", "Date", (2084, 22, 1), "2020-02-01"),
        ("flusight_target-hospital-admissions.csv", "date location", (230, 53, 1), "2022-02-05"),
        ("flusight_target-ed-visits-prop.csv", "date location", (196, 52, 1), "2022-10-01"),
        ("occupancy_detection_training.csv", "date", (8143, 6, 1), "2015-02-04T17:51:00"),
    ],
)
def test_published_files(shared, file, options, shape, first):
    named = dict(zip(("time", "site"), options.split(), strict=False))
    panel, _ = read_series(shared / "data/surveillance" / file, **named)
    assert (panel.values.shape, panel.timeline.label(0)) == (shape, first)


def test_fluview_rows_without_patients_are_not_zeros(read, tmp_path):
    (tmp_path / "flu.csv").write_text(
        "VISITS FOR INFLUENZA-LIKE ILLNESS\n"
        "REGION TYPE,REGION,YEAR,WEEK,% WEIGHTED ILI,%UNWEIGHTED ILI,TOTAL PATIENTS\n"
        "States,A,2021,1,X,0,50\nStates,A,2021,2,0,0,0\nStates,A,2021,3,X,X,X\n"
        "States,A,2021,4,X,2.5,40\n"
    )
    panel, _ = read_series(tmp_path / "flu.csv", time="YEAR,WEEK", site="REGION")
    assert_array_equal(panel.values.ravel(), [0, NAN, NAN, 2.5])
    assert (panel.timeline.label(0), panel.warnings) == ("2021-01-03", ())


@pytest.mark.parametrize(
    ("links", "message"),
    [
        ("from,to,adjacent\nNorth,South,1\nNorth,East,0\n", "which pairs are linked"),
        ("site,first,second\nNorth,South,East\nSouth,North,\n", "more of the links"),
        ("site,North,South,East\nNorth,0,.5,.5\nSouth,1,0,0\nEast,1,0,0\n", "may be a weight"),
    ],
)
def test_neighbours_in_another_form_are_not_half_read(read, links, message):
    with pytest.raises(InputError, match=message):
        read(WIDE, links)
