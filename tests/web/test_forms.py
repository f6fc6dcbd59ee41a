"""What the forms start with, and how they word a refusal."""

import io
import re
from datetime import date, timedelta

import docx
import numpy as np
import polars as pl
import pytest

from bedside.commands import table
from bedside.commands.declaration import declared
from bedside.studies.series import read_series
from bedside.surveillance.forecasters import names as of_levels
from bedside.surveillance.quantiles import names as of_values
from bedside.web import tiers, work
from bedside.web.choices import first_guesses, likely_command, options_of
from bedside.web.commands import FORMS
from bedside.web.rendering import span
from bedside.web.reports import reworded_manuscript, reworded_report
from bedside.web.wording import blamed, reworded

DAYS = [date(2024, 1, 1) + timedelta(days) for days in range(150)]
COUNTS = np.random.default_rng(0).poisson(20, 600)


def opening(path):
    preview = work.look_at(path, {})
    name = likely_command(preview.shape)
    return name, first_guesses(FORMS[name], preview)


@pytest.mark.parametrize(
    ("columns", "command", "guesses"),
    [
        (
            {
                "kind": "Regions",
                "day": DAYS * 2,
                "area": ["N"] * 150 + ["S"] * 150,
                "n": COUNTS[:300],
            },
            "forecast",
            {"time": ["day"], "site": ["area"]},
        ),
        (
            {"day": DAYS[:30], "cases": COUNTS[:30], "provisional": [0] * 25 + [1] * 5},
            "growth",
            {"time": ["day"]},
        ),
        (
            {
                "as_of": np.repeat(["2024-06-01", "2024-06-08"], 150),
                "date": DAYS * 2,
                "n": COUNTS[:300],
            },
            "forecast",
            {"time": ["date"], "as_of": ["as_of"]},
        ),
        ({"as_of": "2024-06-01", "date": DAYS, "n": COUNTS[:150]}, "forecast", {"time": ["date"]}),
        (
            {"Reported": DAYS[3:33] * 2, "Onset": DAYS[:30] * 2, "age": COUNTS[:60]},
            "nowcast",
            {"time": ["Onset"], "reported": ["Reported"], "line_list": ["on"]},
        ),
        (
            {
                "admitted": DAYS[:60],
                "sex": ["f", "m"] * 30,
                "age": COUNTS[:60],
                "died": [0, 0, 1] * 20,
            },
            "fit",
            {"outcome": ["died"]},
        ),
        (
            {"age": COUNTS[:60], "time": np.arange(60) * 11.5, "status": [0, 1, 2, 2] * 15},
            "fit",
            {"outcome": ["status"], "positive": ["2"], "time": ["time"], "horizon": ["300"]},
        ),
        (
            {
                "recurrent": [0, 1, 1] * 20,
                "death": [0, 0, 1, 1] * 15,
                "time": np.arange(60) * 11.5,
                "status": [0, 1, 2, 2] * 15,
            },
            "fit",
            {
                "outcome": ["status"],
                "positive": ["2"],
                "time": ["time"],
                "horizon": ["300"],
                "exclude": ["death"],
            },
        ),
        ({"term": ["(intercept)", "age"], "coefficient": [-3.0, 0.05]}, "define", {}),
    ],
    ids=[
        "long",
        "short",
        "versions",
        "latest",
        "cases",
        "dated patients",
        "follow-up",
        "leak",
        "paper",
    ],
)
def test_a_file_opens_on_the_form_that_suits_it(tmp_path, columns, command, guesses):
    pl.DataFrame(columns).write_csv(tmp_path / "file.csv")
    assert opening(tmp_path / "file.csv") == (command, guesses)


@pytest.mark.parametrize(
    ("file", "sites"),
    [
        ("ilinet_hhs_regions_fluview.csv", 10),
        ("nyc_covid_data-by-day.csv", 53),
        ("flusight_admissions_vintages_2025-26.csv", 53),
    ],
)
def test_the_guesses_read_real_exports(shared, file, sites):
    path = shared / "data/surveillance" / file
    name, guesses = opening(path)
    panel, _ = read_series(path, **options_of(FORMS[name].fields, guesses))
    assert (name, len(panel.sites)) == ("forecast", sites)


@pytest.mark.parametrize(
    ("message", "shown", "fields"),
    [
        ('--site: there is no "--time".', '“Site”: there is no "--time".', ["site"]),
        ('Pass --missing "<5".', 'Set “Codes for a missing value” to "<5".', ["missing"]),
        ("If so, pass --line-list.", "If so, tick “Each row is one case”.", ["line_list"]),
        ("Pass --weeks iso.", "Set “Numbering of weeks” to “ISO”.", ["weeks"]),
        ("Name one with --value.", "Name one under “Values”.", ["value"]),
        ("Leave out --level-count.", "Clear “Number of levels”.", ["level_count"]),
        ("Swap --time and --reported.", "Swap “Time” and “Date of report”.", ["time", "reported"]),
        ('"Time" (--time) is needed.', '"Time" is needed.', ["time"]),
        ('line 3, column "ili": wrong.', 'line 3, column "ili": wrong.', ["value"]),
        ("Check with bedside evaluate.", "Check with “Evaluate risks”.", []),
        (
            "The simpler --model crf may do.",
            "The simpler “crf” (under “Models”) may do.",
            ["model"],
        ),
        ("Test it with fit --text.", "Test it with “Build a model”, using “Free text”.", []),
        (
            "Pass --weeks iso or --weeks 52.",
            "Set “Numbering of weeks” to “ISO” or “Always 52 a year”.",
            ["weeks"],
        ),
        ("Use --model hmm or crf.", "Set “Models” to “hmm” or “crf”.", ["model"]),
        ("With --hub, pass --site.", "With “Write for a hub”, fill in “Site”.", ["hub", "site"]),
        ("Pass the column to --site.", "Put the column under “Site”.", ["site"]),
        (
            "--line-list needs --time.",
            "The option “Each row is one case” needs “Time”.",
            ["line_list", "time"],
        ),
        ("Start the server with a larger --max-memory.", None, []),
    ],
)
def test_a_message_speaks_of_fields(message, shown, fields):
    assert reworded(message, FORMS["forecast"]) == (shown or message)
    assert blamed(message, FORMS["forecast"], {"value": ["ili"]}) == fields


def test_a_report_speaks_of_fields_in_its_sentences_alone():
    sentence = '<li>For &#34;&lt;b&gt;&#34;, pass <code class="unbroken">--weeks</code> iso.</li>'
    rest = '<td>--site</td><td>Pass --site.</td><p><code class="as-typed">--site &lt;a</code></p>'
    assert reworded_report(sentence + rest, FORMS["forecast"]) == (
        '<li>For "&lt;b&gt;", set “Numbering of weeks” to “ISO”.</li><td>--site</td>'
        '<td>Fill in “Site”.</td><p><span class="as-typed">Site: &lt;a.</span></p>'
    )


def test_a_manuscript_speaks_of_fields():
    (document := docx.Document()).add_paragraph('For "<b>", pass --site.')
    document.save(saved := io.BytesIO())
    opened = docx.Document(io.BytesIO(reworded_manuscript(saved.getvalue(), FORMS["fit"])))
    assert opened.paragraphs[0].text == 'For "<b>", fill in “Site”.'


def test_periods_become_tiers_in_their_order():
    form = {"tier:death": "10", "tier:age, years": "2", "tier:ward": "", "tier:sex": "2"}
    choices = {"tier": tiers.entered(form, "tier")}
    assert options_of(FORMS["discover"].fields, choices) == {
        "tier": [["age, years", "sex"], ["death"]]
    }
    assert tiers.periods_of(choices["tier"]) == {"age, years": 1, "sex": 1, "death": 2}


def test_the_forecast_form_offers_every_model():
    (field,) = (field for field in FORMS["forecast"].fields if field.name == "model")
    assert field.choices.keys() == {*of_levels.FORECASTERS, *of_values.FORECASTERS}


@pytest.mark.xdist_group("web")
def test_a_form_that_cannot_read_versions_says_so_before_it_runs(client):
    rows = [f"2024-06-0{issue},{day},{issue}" for issue in (1, 8) for day in DAYS[:30]]
    file = {"file": ("versions.csv", "\n".join(["as_of,date,n", *rows]))}
    address = client.post("/files", files=file).url.path
    for name, is_warned in {"detect": True, "growth": True, "forecast": False}.items():
        assert ("several versions" in client.get(f"{address}?command={name}").text) == is_warned


@pytest.mark.parametrize("name", table.NAMES)
def test_a_form_offers_its_commands_options_in_its_own_words(name):
    command = FORMS[name]
    absent = declared(table.command(name).options).keys() - {field.name for field in command.fields}
    # Where and how the work runs is the server's affair.
    unused = {"effect": "time", "profile": "seed"}.get(name)
    assert absent <= {"jobs", "scheduler", "output", unused}
    for field in command.fields:
        assert not re.search(r"--[a-z]|command line's", reworded(field.hint, command)), field.name
    assert all(FORMS[step.command].takes for step in command.form.steps)
    assert bool(command.form.needs) == bool(command.takes)


def test_a_range_of_years_has_no_thousands_mark():
    assert span(1978, 1993) == "1978 to 1993"
    assert span(-1, 5004) == "−1 to 5,004"
