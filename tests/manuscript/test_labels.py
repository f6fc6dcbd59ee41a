"""Labels reach tables and figures, and nothing that a program reads."""

import base64
import re

import numpy as np
import polars as pl
import pytest

import bedside
from bedside.errors import InputError
from bedside.report import naming
from bedside.tables import read_table
from bedside.tables.codebook import Labels
from bedside.tables.dictionary import with_labels

REDCAP = (
    "\ufeffVariable / Field Name,Form Name,Field Type,Field Label,"
    '"Choices, Calculations, OR Slider Labels",Field Note,'
    "Text Validation Type OR Show Slider Number\n"
    'sbp,base,text,"<div class=""rich""><p>Systolic &amp; seated:</p></div>",,mmHg,integer\n'
    "hr,base,text,Heart rate,,Count for a whole minute,integer\n"
    'sex,base,radio,Sex,"1, Male | 2, Female, or other",,\n'
    "smoker,base,yesno,Smokes <5 a day,,,\n"
    'drug,base,checkbox,Drugs,"1, Aspirin | -9, Unknown",,\n'
    'bmi,base,calc,BMI,"round([w]/[h]^2,1)",kg/m2,\n'
    "elsewhere,base,text,Not in the data,,,\n"
)


def labels_of(names, dictionary):
    table = read_table(pl.DataFrame(dict.fromkeys(names, (1, 2))))
    return with_labels(table, dictionary).origin.labels


def patients(rows=120):
    rng = np.random.default_rng(0)
    risk = rng.uniform(0.1, 0.9, rows)
    columns = {"p": risk, "sex": rng.integers(1, 3, rows), "t": rng.exponential(30, rows)}
    return pl.DataFrame(columns | {"died": (rng.random(rows) < risk).astype(int)})


def test_redcaps_dictionary(tmp_path):
    (path := tmp_path / "dictionary.csv").write_text(REDCAP, "utf-8")
    found = labels_of(["SBP", "hr", "sex", "smoker", "drug___1", "drug____9", "bmi"], path)
    assert found.full == {
        "SBP": "Systolic & seated (mmHg)",
        "hr": "Heart rate",
        "sex": "Sex",
        "smoker": "Smokes <5 a day",
        "drug___1": "Drugs: Aspirin",
        "drug____9": "Drugs: Unknown",
        "bmi": "BMI (kg/m2)",
    }
    assert found.levels["sex"] == {"1": "Male", "2": "Female, or other"}
    assert found.level("smoker", "1") == "Yes" and "bmi" not in found.levels


def test_two_columns_never_get_the_same_words():
    dictionary = pl.DataFrame({"Column": ["a", "b", "c"], "LABEL": ["Weight", "Weight", "d"]})
    assert labels_of("abcd", dictionary).full == {
        "a": "Weight [a]",
        "b": "Weight [b]",
        "c": "d [c]",
    }


@pytest.mark.parametrize(
    ("dictionary", "message"),
    [
        ({"x": ["a"], "y": ["A"]}, 'needs the columns "column" and "label"'),
        ({"column": ["z"], "label": ["Z"]}, "describes no column"),
        ({"column": ["a", "A"], "label": ["One", "Two"]}, '2 describes "a" a second time'),
        ({"column": ["a"], "label": ["A"], "levels": ["1=Male, 2=Female"]}, "cannot be read"),
        ({"column": ["a"], "label": ["A"], "levels": ["1, Male | 1, Female"]}, "each code once"),
    ],
)
def test_a_faulty_dictionary_is_refused(dictionary, message):
    with pytest.raises(InputError, match=message):
        labels_of("a", pl.DataFrame(dictionary))


@pytest.mark.parametrize(
    ("term", "shown"),
    [
        ("age''", "Age (y)''"),
        ("log(age):sex = 2", "log(Age (y)) × Sex = Female"),
        ("sex = 2:log(log)", "Sex = Female × log(Diary)"),
        ("`age group` = age:age", "age group = age × Age (y)"),
        ("age group (nonlinear)", "age group (nonlinear)"),
        ("stage = old age", "stage = old age"),
        ("(all terms)", "(all terms)"),
        ("age is missing", "Age (y) is missing"),
    ],
)
def test_only_the_columns_of_a_term_are_renamed(term, shown):
    titles = {"age": "Age", "sex": "Sex", "log": "Diary", "terms": "Pregnancies"}
    columns = (*titles, "age group", "stage")
    with naming.using(Labels(columns, titles, {"age": "y"}, {"sex": {"2": "Female"}})):
        assert naming.term(term) == shown
    assert naming.term(term) == term


def test_a_figure_cuts_a_long_label_and_not_its_unit():
    with naming.using(Labels(["x"], {"x": "very long " * 20}, {"x": "mg/dL"})):
        assert all(naming.in_figure("x", 22, lines).endswith("(mg/dL)") for lines in (1, 2))
        assert len(naming.in_figure("x", 22, 1)) <= 34


def test_labels_change_the_page_and_nothing_that_programs_read():
    dictionary = pl.DataFrame(
        {"column": ["p", "sex"], "label": ["Old <score>", "Sex"], "levels": [None, "1,Men|2,Women"]}
    )
    plain, named = (
        bedside.evaluate(patients(), predictions="p", by="sex", labels=labels)
        for labels in (None, dictionary)
    )
    page = named.to_html()
    drawn = b"".join(map(base64.b64decode, re.findall(r'base64,([^"]+)"', page))).decode()
    for text in (page, drawn):
        assert "Old &lt;score&gt;" in text and "Women" in text
    for key in plain.to_dict().keys() - {"options", "input"}:
        assert named.to_dict()[key] == plain.to_dict()[key]
    assert all(frame.equals(plain.tables[name]) for name, frame in named.tables.items())


def test_a_files_own_labels_need_no_option(tmp_path):
    import pyreadstat

    path = str(tmp_path / "risks.sav")
    pyreadstat.write_sav(patients(), path, column_labels={"p": "Risk by EuroSCORE"})
    result = bedside.evaluate(path, predictions="p")
    assert "Risk by EuroSCORE" in repr(result) and list(result.models) == ["p"]


def test_the_dictionary_can_give_the_unit_of_follow_up():
    dictionary = pl.DataFrame({"column": ["t"], "label": ["Follow-up"], "unit": ["months"]})
    result = bedside.evaluate(
        patients(), predictions="p", time="t", horizon="2y", labels=dictionary
    )
    assert result.outcome.horizon == 24
