"""The pages in real Chromium."""

import os
import re
import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

import bedside
from bedside.commands.simulated_patients import admissions
from benchmarks.serving import PATIENCE, risks_csv

pytestmark = pytest.mark.xdist_group("web")
expect.set_options(timeout=1000 * PATIENCE)


@pytest.fixture(scope="module")
def browser():
    if not (chromium := shutil.which("chromium") or shutil.which("chromium-browser")):
        (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)(
            "Chromium is not installed"
        )
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)


@pytest.fixture
def page(browser, server):
    """At a phone's width. Any script error, broken policy or outside request fails the test."""
    faults = []
    own = browser.new_page(viewport={"width": 390, "height": 800})
    own.set_default_timeout(1000 * PATIENCE)
    own.on("pageerror", lambda error: faults.append(error))
    own.on("console", lambda note: "Content Security" in note.text and faults.append(note.text))
    own.on("request", lambda r: r.url.startswith((server.address, "data:")) or faults.append(r.url))
    own.goto(server.address)
    yield own
    assert own.evaluate("document.documentElement.scrollWidth") <= 390
    own.close()
    assert faults == []


def upload(page, name, content):
    page.set_input_files("#upload input", {"name": name, "mimeType": "text/csv", "buffer": content})
    expect(page.locator("h1")).to_have_text(name)


def choose(page, command):
    page.click(f'.tabs a[href*="command={command}"]')


def test_from_upload_to_an_evaluation_and_its_threshold(page, tmp_path):
    (tmp_path / "risks.csv").write_bytes(content := risks_csv(500, 0))
    upload(page, "<img src=x>.csv", content)
    page.focus("#run")
    page.keyboard.press("Enter")
    auc = bedside.evaluate(tmp_path / "risks.csv").models["risk"].auc.value
    expect(page.frame_locator("#report").locator("body")).to_contain_text(f"{auc:.3f}")
    before = page.inner_text("#decision")
    page.focus("#step")
    page.keyboard.press("PageUp")
    expect(page.locator("#decision")).not_to_have_text(before, use_inner_text=True)
    threshold = page.inner_text("output")
    expect(page.locator("#decision")).to_contain_text(f"At {threshold},")
    (point,) = (
        bedside.evaluate(tmp_path / "risks.csv", thresholds=threshold).models["risk"].thresholds
    )
    found = page.locator(".fourfold .note").first
    expect(found).to_have_text(f"{point.tp} in the file")
    with page.expect_download() as download:
        page.click("text=Download the report")
    assert f"{auc:.3f}" in download.value.path().read_text("utf-8")


def test_a_file_with_follow_up_opens_on_its_options(page):
    rows = [f"{row % 9 / 10 + 0.05},{row + 1},{row % 3}" for row in range(90)]
    upload(page, "cohort.csv", "\n".join(["risk,os_months,status", *rows]).encode())
    page.check("input[name=time][value=os_months]")
    page.fill("#horizon", "5y")
    page.select_option("#positive", "2")
    page.click("#run")
    expect(page.locator("h1")).to_have_text("Evaluation of predicted risks at 5 years")


def test_from_upload_to_a_forecast(page):
    city = bedside.simulate("city", periods=120, sites=2).tables["series"]
    upload(page, "city.csv", city.select("time", "site", "absences").write_csv().encode())
    choose(page, "forecast")
    page.click("#run")
    expect(page.locator("h1")).to_have_text("Forecast of alert levels")
    expect(page.frame_locator("#report").locator("body")).to_contain_text("District 2")


def test_from_fit_to_the_calculator(page, tmp_path):
    upload(page, "patients.csv", admissions(tmp_path).read_bytes())
    choose(page, "fit")
    page.select_option("[name=outcome]", "died")
    page.get_by_text("logistic", exact=True).click()
    page.click("#run")
    page.click("text=All downloads")
    with page.expect_download() as download:
        page.click(".downloads >> text=model.bedside")
    model = bedside.load(download.value.path())
    page.click("text=Open the risk calculator")
    page.get_by_label("age", exact=True).fill("71")
    patient = dict.fromkeys(feature.name for feature in model.features) | {"age": 71}
    risk = model.predict(patient).table["risk"][0]
    expect(page.locator("#risk")).to_have_text(f"{risk:.1%}")
    expect(page.locator("#answer")).to_contain_text("95% interval")
    page.get_by_label("age", exact=True).fill("710")
    expect(page.locator("#answer")).to_contain_text("outside")


def test_a_refusal_stands_beside_the_form_with_the_choices_kept(page):
    upload(page, "coded.csv", b"p,y\n.1,1\n.5,2\n.7,2\n.2,1\n")
    choose(page, "evaluate")
    page.fill("[name=thresholds]", "1.5")
    page.click("#run")
    expect(page.locator("form .problem")).to_contain_text("--")
    expect(page.locator("[name=thresholds]")).to_have_value("1.5")


def test_long_work_survives_a_reload_and_can_be_cancelled(page):
    upload(page, "many.csv", risks_csv(60_000, 0))
    choose(page, "fit")
    page.get_by_text("forest", exact=True).click()
    page.click("#run")
    page.wait_for_url(re.compile("/jobs/"))
    page.reload()
    expect(page.locator("progress")).to_be_visible()
    page.click("text=Cancel")
    expect(page.locator("[name=model][value=forest]")).to_be_checked()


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
