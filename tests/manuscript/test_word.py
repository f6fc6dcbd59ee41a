"""report.docx says what the run did, in tables that Word can edit."""

import io
import re

import docx
import numpy as np
import polars as pl
import pytest

import bedside
from bedside.commands.out_folder import save_run
from bedside.files import text_writer
from bedside.report import drawing, naming, word
from bedside.report.chart.canvas import Canvas
from bedside.report.document import Code, Document, Figure, Grid, Paragraph, Section
from bedside.report.manuscript.arrangement import Paper, manuscript
from tests.manuscript.blank import BLANK

ROWS = 200
LABELS = pl.DataFrame(
    {
        "column": ["age", "crp", "died"],
        "label": ["Age", "CRP", "Death"],
        "unit": ["years", "mg/L", None],
        "levels": [None, None, "0, Survived | 1, Died"],
    }
)
QUICK = {"folds": 2, "repeats": 1, "labels": LABELS}


@pytest.fixture(scope="module")
def patients():
    rng = np.random.default_rng(1)
    age, crp = rng.normal(60, 10, ROWS), rng.lognormal(size=ROWS)
    score = (age - 60) / 8 + np.log(crp) / 2
    row = np.arange(ROWS)
    columns = {
        "age": age,
        "crp": np.where(row % 10 == 9, np.nan, crp),
        "risk": 1 / (1 + np.exp(-score)),
        "weight": rng.uniform(1, 3, ROWS),
        "days": rng.exponential(100 * np.exp(-score)),
        "stay": 10 + score + rng.normal(size=ROWS),
        "grade": np.digitize(score + rng.logistic(size=ROWS), [-1, 1]),
        "died": np.where(row < 5, np.nan, score + rng.logistic(size=ROWS) > 0),
    }
    return pl.DataFrame(columns).fill_nan(None)


def written(document):
    """With a blank for each figure, since drawing takes most of the time."""
    word.write(document, lambda _: BLANK["png"], file := io.BytesIO())
    return docx.Document(file)


def paper_of(result):
    with naming.using(result._labels):
        page, warnings = result._opening()
        return written(manuscript(page, result._paper(), warnings, result.inputs))


def prose(paper):
    """Without the notes for the authors, which repeat the page."""
    return "\n".join(each.text for each in paper.paragraphs).partition("\nMethods\n")[2]


def cells(table):
    return [[cell.text for cell in row.cells] for row in table.rows]


@pytest.fixture(scope="module")
def developed(patients):
    formula = "rcs(age,3) + log(crp)"
    result = bedside.fit(patients, outcome="died", formula=formula, imputations=3, **QUICK)
    return result, paper_of(result)


def test_the_prose_is_of_this_run(developed):
    result, paper = developed
    auc = result.performance.auc
    for words in (
        "Age (years) with 3 knots",
        "log(CRP (mg/L))",
        "We imputed them 3 times",
        "Of 200 records, we excluded 5 (outcome missing), which left 195",
        "missing in 20 (10.3%)",
        f"2-fold cross-validation, the AUC was {auc.value:.3f} (95% CI {auc.low:.3f} to",
    ):
        assert words in prose(paper)
    assert not re.search("weighted|censor|tuning|selection|bootstrap optimism", prose(paper))


def test_table_1_is_of_the_analysed_rows_before_imputation(developed, patients):
    groups = [patients.drop_nulls("died"), *(patients.filter(died=value) for value in (0, 1))]
    heading, age, crp = cells(developed[1].tables[0])
    titles = zip(("All", "Survived", "Died"), groups, strict=True)
    assert heading[1:4] == [f"{title} (n = {rows.height})" for title, rows in titles]
    shown = [float(cell.split()[0]) for cell in age[1:4]]
    assert shown == pytest.approx([rows["age"].mean() for rows in groups], abs=0.051)
    assert crp[0] == "CRP (mg/L), median (quartiles)" and crp[4] == "20"


def test_every_table_has_a_numbered_caption_and_a_header_row(developed):
    tables = developed[1].tables
    captions = [table._tbl.getprevious().text for table in tables]
    numbers = [re.match(r"Table (S?\d+)\. \S", caption)[1] for caption in captions]
    main = sum(number.isdigit() for number in numbers)
    expected = [f"{n + 1}" if n < main else f"S{n + 1 - main}" for n in range(len(tables))]
    assert numbers == expected and 5 < main < len(tables)
    assert all(len(table._tbl.xpath("w:tr/w:trPr/w:tblHeader")) == 1 for table in tables)


def test_the_checklist_has_the_form_of_predictors_the_measures_and_the_participants(developed):
    answers = {item.split(".")[0]: answer for item, answer in cells(developed[1].tables[-1])}
    assert "Age (years) with 3 knots" in answers["12b"]
    assert "Decision curve" in answers["12e"] and "20 of 195 rows" in answers["20b"]


@pytest.mark.parametrize(
    ("options", "words"),
    [
        (
            {"outcome": "died", "time": "days", "horizon": 60, "model": "cox"},
            ["Death by 60 days", "were followed beyond then", "Efron", "the AUC at 60 days was"],
        ),
        (
            {"outcome": "stay", "kind": "continuous", "model": "linear", "weights": "weight"},
            ['sampling weights in "weight"', "The figures are not weighted", "R² was"],
        ),
        ({"outcome": "grade", "kind": "ordinal", "model": "ordinal"}, ["the c-index was"]),
        ({"outcome": "grade", "kind": "multiclass", "model": "ridge"}, ["the mean AUC of each"]),
    ],
    ids=["time-to-event", "continuous", "ordinal", "multiclass"],
)
def test_every_kind_of_outcome_has_a_manuscript(patients, options, words):
    paper = paper_of(bedside.fit(patients, features="age,crp", **options, **QUICK))
    text = paper.paragraphs[0].text + prose(paper)
    assert [each for each in words if each not in text] == []
    assert cells(paper.tables[0])[1][0] == "Age (years), mean (SD)"


def test_a_test_file_is_set_beside_the_development_set(patients):
    result = bedside.fit(
        patients[80:], test=patients[:80], outcome="died", features="age", model="logistic"
    )
    paper = paper_of(result)
    assert "external validation" in paper.paragraphs[0].text
    assert cells(paper.tables[0])[0][2:4] == ["Development (n = 120)", "Validation (n = 75)"]
    result._paper().flow.draw(canvas := Canvas((6, 3)))
    boxes = [note.text.text for note in canvas.panels[0, 0].notes]
    assert "Validation set\n80 records" in boxes and "5 excluded: outcome missing" in boxes


def test_a_marker_that_is_low_in_disease_keeps_its_sign(patients):
    result = bedside.evaluate(patients, outcome="died", predictions="age", lower="age")
    mean = cells(paper_of(result).tables[0])[1][1].split()[0]
    assert float(mean) == pytest.approx(patients.drop_nulls("died")["age"].mean(), abs=0.051)


def test_a_repair_is_described_before_and_after(patients):
    result = bedside.calibrate(patients, predictions="risk", method="logistic", labels=LABELS)
    before, _, after = prose(paper_of(result)).partition("After it")
    assert f"slope {result.before.slope.value:.2f}" in before
    assert f"slope {result.after.slope.value:.2f}" in after


def test_a_new_section_reaches_the_manuscript_by_itself():
    figure, grid = Figure("new", "Drawn.", print), Grid("Listed", ["a"], [["b"]])
    sections = [
        Section("Later", [grid], "supplement"),
        Section("New", [Paragraph("Said. Name it with --flag."), figure, grid]),
        Section("Unprinted", [grid], "page"),
    ]
    texts = dict.fromkeys(("title", "methods", "participants", "performance"), "")
    paper = Paper(**texts, flow=figure, characteristics=None, columns=[])
    found = prose(written(manuscript(Document("", "", [], sections), paper, [], [])))
    assert "New\nSaid. See Figure 2 and Table 1.\n" in found
    assert "Later\nTable S1. Listed" in found and "Unprinted" not in found


def test_users_text_stays_text():
    text, shown = '</w:t>&amp; {PAGE} "a"\x00\x1b\ud800 血', '</w:t>&amp; {PAGE} "a"    血'
    blocks = [Code(text), Grid(text, [text], [[text]], text), Figure("f", text, print)]
    paper = written(Document(text * 20, text, [], [Section(text, blocks)]))
    assert {each.text for each in paper.paragraphs[1:]} == {shown, ""}
    assert cells(paper.tables[0]) == [[shown], [shown]]


def test_saving_draws_each_figure_once_and_gives_the_same_bytes(patients, tmp_path, monkeypatch):
    result = bedside.evaluate(patients, outcome="stay", kind="continuous", predictions="age")
    drawn, draw = [], drawing._drawn
    monkeypatch.setattr(drawing, "_drawn", lambda f, *rest: drawn.append(f.name) or draw(f, *rest))
    result.save(tmp_path / "one")
    assert sorted(drawn) == ["calibration", "flow", "residuals"]
    assert len(docx.Document(tmp_path / "one/report.docx").inline_shapes) == 3
    result.save(tmp_path / "two")
    assert len({(tmp_path / name / "report.docx").read_bytes() for name in ("one", "two")}) == 1


def test_an_edited_manuscript_is_never_lost(tmp_path):
    def save(**files):
        writers = {f"report.{name}": text_writer(text) for name, text in files.items()}
        save_run(tmp_path, "fit", writers, [], overwrite=True)
        return {path.name: path.read_text() for path in tmp_path.glob("report*")}

    save(docx="first")
    assert save(docx="second") == {"report.docx": "second"}
    (tmp_path / "report.docx").write_text("edited")
    with pytest.warns(UserWarning, match="kept as report-edited-1.docx"):
        assert save(docx="third") == {"report.docx": "third", "report-edited-1.docx": "edited"}
    assert save(html="page") == {"report.html": "page", "report-edited-1.docx": "edited"}
