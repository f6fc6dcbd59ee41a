"""The pages in real Chromium."""

import io
import re
from datetime import date, timedelta

import numpy as np
import polars as pl
import pytest
import xlsxwriter
from playwright.sync_api import expect

import bedside
from bedside.commands import table
from bedside.web.commands import FORMS
from benchmarks.serving import PATIENCE, risks_csv

pytestmark = pytest.mark.xdist_group("web")
expect.set_options(timeout=1000 * PATIENCE)


@pytest.fixture(scope="module")
def tab(browser, server):
    """One for all the tests, since opening a tab costs more than most of them do."""
    faults = []
    own = browser.new_page(viewport={"width": 390, "height": 800}, reduced_motion="reduce")
    own.set_default_timeout(1000 * PATIENCE)
    own.on("pageerror", lambda error: faults.append(error))
    own.on("console", lambda note: "Content Security" in note.text and faults.append(note.text))
    own.on("request", lambda r: r.url.startswith((server.address, "data:")) or faults.append(r.url))
    yield own, faults
    own.close()


@pytest.fixture
def page(tab, server):
    """A new user on a phone. Any script error, broken policy or outside request fails the test."""
    own, faults = tab
    faults.clear()
    own.context.clear_cookies()
    own.goto(server.address)
    yield own
    assert own.evaluate("document.documentElement.scrollWidth") <= 390
    assert faults == []


def patients():
    rng = np.random.default_rng(0)
    age, smoker = rng.integers(40, 90, 80), rng.integers(0, 2, 80)
    drug = rng.choice(["new", "old"], 80)
    died = (rng.random(80) < (age - 40) / 60 + smoker / 5).astype(int)
    columns = {"age": age, "smoker": smoker, "drug": drug, "died": died}
    return pl.DataFrame(columns).write_csv().encode()


def counts():
    weeks = [date(2022, 1, 1) + timedelta(weeks=week) for week in range(60)]
    cases = np.random.default_rng(0).poisson(30, 60)
    return pl.DataFrame({"week": weeks, "cases": cases}).write_csv().encode()


def cases():
    rng = np.random.default_rng(0)
    onset = np.datetime64("2024-03-01") + rng.integers(0, 20, 200)
    frame = pl.DataFrame({"onset": onset, "reported": onset + rng.integers(0, 4, 200)})
    return frame.filter(pl.col("reported") <= date(2024, 3, 20)).write_csv().encode()


def signals():
    state = np.arange(100) // 10 % 2
    light = state + np.random.default_rng(0).normal(0, 0.3, 100)
    frame = pl.DataFrame({"period": range(100), "light": light, "state": state})
    return frame.write_csv().encode()


PAPER = b"term,coefficient\n(intercept),-3.5\nage,0.05\n"
NETWORK = b"""network n {}
variable flu { type discrete [2] {yes, no}; }
variable fever { type discrete [2] {yes, no}; }
probability (flu) { table 0.2, 0.8; }
probability (fever | flu) { (yes) 0.9, 0.1; (no) 0.1, 0.9; }
"""
# Each command's file, what is entered beside the guesses, and what its results must then record.
JOURNEYS = {
    "evaluate": (risks_csv(80, 0), {}, {"outcome": "died", "predictions": "risk"}),
    "calibrate": (risks_csv(80, 0), {"method": "intercept"}, {"predictions": "risk"}),
    "define": (PAPER, {"outcome": "died"}, {}),
    "profile": (patients(), {"by": "drug"}, {"outcome": "died"}),
    "fit": (patients(), {"model": "logistic", "folds": 2, "repeats": 1}, {"outcome": "died"}),
    "predict": (b"age,smoker,ward\n71,1,east\n", {}, {}),
    "curve": (patients(), {"model": "logistic", "sizes": "30,60", "repeats": 2}, {}),
    "cluster": (patients(), {"clusters": 2}, {}),
    "discover": (patients(), {"target": "died", "bins": 2}, {}),
    "query": (NETWORK, {"given": "fever=yes", "target": "flu"}, {}),
    "effect": (patients(), {"treated": "new", "adjust": "age"}, {"treatment": "drug"}),
    "nowcast": (cases(), {}, {"time": "onset", "reported": "reported"}),
    "growth": (counts(), {}, {"time": "week"}),
    "forecast": (counts(), {"horizon": 1, "model": "transition"}, {"time": "week"}),
    "detect": (counts(), {"method": "ears-c1"}, {"time": "week"}),
    "bulletin": (counts(), {}, {"time": "week"}),
    "track": (signals(), {"model": "hmm"}, {"time": "period", "state": "state"}),
}
WITHOUT_A_FILE = {
    "size": {"parameters": 24, "prevalence": "17.4%", "r2": 0.288},
    "simulate": {"periods": 30, "sites": 2, "agents": 2000},
}


def upload(page, name, content):
    page.set_input_files("#upload input", {"name": name, "mimeType": "text/csv", "buffer": content})
    expect(page.locator(".top")).to_contain_text(name)


def ask(page, command):
    page.get_by_role("link", name=FORMS[command].form.question).click()


def enter(page, **values):
    for name, value in values.items():
        control = page.locator(f"form.panel [name={name}]").first
        if not control.is_visible():
            page.click("text=More options")
        if control.get_attribute("type") == "checkbox":
            page.check(f'[name={name}][value="{value}"]')
        elif control.evaluate("control => control.tagName") == "SELECT":
            control.select_option(value)
        else:
            control.fill(str(value))


def run(page):
    page.click("#run")
    page.wait_for_selector(".toolbar, .problem:visible")
    assert page.locator(".problem:visible").all_inner_texts() == []


def downloaded(page, words):
    with page.expect_download() as download:
        page.get_by_text(f"Download {words}", exact=True).click()
    return download.value.path()


def results(page):
    return page.request.get(page.url.replace("/jobs/", "/api/jobs/") + "/files/results.json").json()


@pytest.mark.parametrize("name", table.NAMES)
def test_from_the_question_to_a_download(page, name):
    ask(page, name)
    if name in WITHOUT_A_FILE:
        enter(page, **WITHOUT_A_FILE[name])
        run(page)
    else:
        content, entered, guessed = JOURNEYS[name]
        upload(page, "flu.bif" if content is NETWORK else "<img src=x>.csv", content)
        if content is NETWORK:
            page.click("text=Make a report of this")
        enter(page, **entered)
        run(page)
        found = results(page)
        assert found["command"] == name and (entered | guessed).items() <= found["options"].items()
    assert not re.search(r"--[a-z]", page.inner_text("main"))
    report = downloaded(page, "the report").read_text("utf-8")
    assert "</html>" in report and "<img src=x>" not in report
    prose = re.sub(r"(?s)<pre>.*?</pre>|<[^>]*>", " ", report.partition("<main")[2])
    assert not re.search(r"(?<![\w-])--[a-z]", prose)
    if name != "query":
        for words in list(FORMS[name].form.downloads.values())[:1]:
            assert downloaded(page, words).stat().st_size > 20


def test_a_threshold_is_dragged_or_typed(page, tmp_path):
    (tmp_path / "risks.csv").write_bytes(content := risks_csv(200, 0))
    upload(page, "risks.csv", content)
    page.focus("#run")
    page.keyboard.press("Enter")
    page.fill("#typed", "20")
    expect(page.locator("#decision")).to_contain_text("At 20%,")
    (point,) = bedside.evaluate(tmp_path / "risks.csv", thresholds=0.2).models["risk"].thresholds
    expect(page.locator(".fourfold .note").first).to_have_text(f"{point.tp} in the file")
    page.focus("#step")
    page.keyboard.press("PageUp")
    expect(page.locator("#typed")).not_to_have_value("20")
    expect(page.locator("#decision")).to_contain_text(f"At {page.input_value('#typed')}%,")
    expect(page.locator("#figure img")).to_have_js_property("complete", True)
    assert (
        page.locator("#figure img").bounding_box()["y"] < page.locator("#next").bounding_box()["y"]
    )
    page.locator(".contents").get_by_text("Glossary").click()
    expect(page.frame_locator("#report").locator("#glossary dt").first).to_be_in_viewport()
    expect(page.locator(".contents")).to_be_in_viewport()


def test_a_model_is_calculated_with_applied_and_evaluated(page):
    upload(page, "patients.csv", patients())
    enter(page, **JOURNEYS["fit"][1])
    run(page)
    study, model = page.url, bedside.load(downloaded(page, "the model"))
    page.click("text=Open the risk calculator")
    page.get_by_label("age", exact=True).fill("71")
    page.get_by_label("smoker").select_option("1")
    risk = model.predict({"age": 71, "smoker": 1, "drug": None}).table["risk"][0]
    expect(page.locator("#risk")).to_have_text(f"{risk:.1%}")
    page.get_by_label("age", exact=True).fill("710")
    expect(page.locator("#answer")).to_contain_text("outside")

    page.goto(study)
    page.click("text=Apply it to new patients")
    upload(page, "later.csv", b"\n".join(patients().splitlines()[:61]))
    run(page)
    mean = results(page)["mean_risk"]["risk"]
    page.click("text=Evaluate it on these outcomes")
    run(page)
    found = results(page)
    assert found["n"] == 60 and found["models"]["model"]["mean_risk"] == pytest.approx(mean)


def test_a_model_that_does_not_say_what_is_yes_or_no_offers_both(page):
    page.click("text=Open the risk calculator")
    page.get_by_label("smoker").select_option("1")
    expect(page.locator("#risk")).to_be_visible()
    risk = page.inner_text("#risk")
    page.get_by_label("smoker").select_option(label="Another number…")
    page.get_by_label("smoker").fill("0.5")
    expect(page.locator("#answer")).to_contain_text("smoker 0.5")
    assert page.inner_text("#risk") != risk


def test_a_file_with_follow_up_opens_on_its_options(page):
    rows = [f"{row % 9 / 10 + 0.05},{row + 1},{row % 3}" for row in range(90)]
    upload(page, "cohort.csv", "\n".join(["risk,os_months,status", *rows]).encode())
    expect(page.locator("input[name=time][value=os_months]")).to_be_checked()
    enter(page, horizon="5y", positive="2", censored="0")
    run(page)
    expect(page.locator("h1")).to_have_text("Evaluation of predicted risks at 5 years")


def test_a_failure_is_in_view_beside_its_field_with_the_choices_kept(page):
    ask(page, "forecast")
    upload(page, "counts.csv", counts())
    enter(page, backtest_from="soon")
    page.click("#run")
    expect(page.locator("#problem")).to_contain_text("“Test from”")
    expect(page.locator("#problem")).to_be_in_viewport(ratio=1)
    expect(page.locator("[aria-invalid]")).to_have_value("soon")
    expect(page.locator("[aria-invalid]")).to_be_in_viewport()


def test_a_serial_interval_is_a_table_or_two_numbers(page):
    ask(page, "growth")
    upload(page, "cases.csv", cases())
    gaps = {"name": "gaps.csv", "mimeType": "text/csv", "buffer": b"day,probability\n1,.5\n2,.5\n"}
    page.get_by_label("a table instead").set_input_files(gaps)
    run(page)
    assert results(page)["options"]["serial_interval"] == "gaps.csv"
    page.click("text=Change the choices")
    page.get_by_label("the table").select_option("")
    page.fill("#serial_interval", "4.7, 2.9")
    run(page)
    assert results(page)["options"]["serial_interval"] == [4.7, 2.9]


def test_a_sheet_is_chosen_from_a_list(page):
    with xlsxwriter.Workbook(book := io.BytesIO()) as workbook:
        for sheet, column in (("2023", "age"), ("2024", "weight")):
            pl.DataFrame({column: [61, 70], "died": [0, 1]}).write_excel(workbook, sheet)
    ask(page, "cluster")
    upload(page, "years.xlsx", book.getvalue())
    page.select_option("#sheet", "2024")
    expect(page.locator(".columns")).to_contain_text("weight")
    expect(page.locator("#run")).to_have_text("Find subtypes")


def test_a_missing_code_outlasts_a_change_of_tab(page):
    upload(page, "coded.csv", b"age,y\n50,1\n999,0\n61,0\n")
    page.click("text=How to read the file")
    page.fill("[name=missing]", "999")
    page.click('.tabs a[href*="command=fit"]')
    expect(page.locator(".columns")).not_to_contain_text("999")
    expect(page.locator("[name=missing]")).to_have_value("999")


def test_long_work_survives_a_reload_and_can_be_cancelled(page):
    upload(page, "many.csv", risks_csv(60_000, 0))
    page.click('.tabs a[href*="command=fit"]')
    enter(page, model="forest")
    page.click("#run")
    page.wait_for_url(re.compile("/jobs/"))
    page.reload()
    expect(page.locator("#job:has(progress)")).to_be_visible()
    page.click("text=Cancel")
    expect(page.locator("[name=model][value=forest]")).to_be_checked()


def test_a_learnt_network_keeps_its_target_and_the_address_its_findings(page):
    ask(page, "discover")
    upload(page, "patients.csv", patients())
    enter(page, target="smoker", bins=2)
    page.click("text=More options")
    for column, period in {"died": "3", "age": "1", "smoker": "1"}.items():
        page.select_option(f'[name="tier:{column}"]', period)
    run(page)
    assert results(page)["options"]["tier"] == [["age", "smoker"], ["died"]]
    page.click("text=Enter findings")
    expect(page.locator("#answer .headline")).to_contain_text("smoker")
    assert (
        page.locator(".headline").bounding_box()["y"] < page.locator("#target").bounding_box()["y"]
    )
    finding = page.get_by_role("radiogroup", name="drug").get_by_label("old")
    finding.check()
    page.goto(page.url)
    expect(finding).to_be_checked()
    expect(page.locator("#answer")).to_contain_text("drug = old")


def test_findings_change_the_best_action(page):
    page.click("text=Test or treat")
    expect(page.locator("#best")).to_contain_text("do not treat")
    page.get_by_role("radiogroup", name="ct_angiogram").get_by_text("clot").click()
    expect(page.locator("#best")).to_contain_text("anticoagulate")


def test_findings_move_the_diagnoses(page):
    page.click("text=Work through a diagnosis")
    expect(page.locator("#answer")).to_contain_text("chest_xray")
    page.get_by_role("radiogroup", name="chest_xray").get_by_text("oedema").click()
    expect(page.locator("#answer .headline")).to_contain_text("heart_failure")
    page.get_by_label("age, as a number").fill("67")
    expect(page.locator("#answer")).to_contain_text("age 67 counts as 65_or_over")
    page.get_by_role("radiogroup", name="age").get_by_text("under_65").click()
    expect(page.get_by_label("age, as a number")).to_be_empty()
