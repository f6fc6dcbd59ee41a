"""The demo runs; its results keep their keys; the docs' examples run on the files it writes."""

import re
import shlex
import shutil
from pathlib import Path

import pytest

from bedside.cli.app import COMMANDS, main
from bedside.commands.demo.function import TOURS
from tests.product import snapshots
from tests.product.surface import broken, recorded, surface

ROOT = Path(__file__).parents[2]
BLOCK = re.compile(r"^```(bash|python)\n(.*?)^```", re.DOTALL | re.MULTILINE)
PAGES = [page for page in sorted(ROOT.glob("docs/*.md")) if BLOCK.search(page.read_text("utf-8"))]
OPENS_ON_THE_FIRST_SCREEN = """['.verdict', 'main > figure img']
    .every(part => document.querySelector(part).getBoundingClientRect().bottom <= 800)"""
COLUMNS_OF_NUMBERS = """[...document.querySelectorAll('table')].flatMap(table =>
    [...table.rows[0].cells].filter(head => head.matches('.number')).map(head =>
        [...table.tBodies[0].rows].map(row => row.cells[head.cellIndex].textContent)))"""
# Neither a count before its share nor a power of ten takes its column's decimals.
DECIMALS = re.compile(r"\D*(?![\d,]+ \([\d.]+%\)|[\d.]+e)\d[\d,]*\.?(\d*)")
LINKS_THAT_LEAD_NOWHERE = """[...document.links].map(link => link.hash.slice(1))
    .filter(id => id != 'top' && !document.getElementById(id))"""
HIDDEN = "[...document.querySelectorAll('p, tr, img, dd')].filter(e => !e.checkVisibility()).length"

# One worker takes them all, so that the demo runs once.
pytestmark = pytest.mark.xdist_group("docs")


@pytest.fixture(scope="module")
def demo(tmp_path_factory):
    folder = tmp_path_factory.mktemp("demo")
    assert main(["demo", "--out", str(folder), "--quiet"]) == 0
    return folder


def test_the_demo_links_a_report_of_every_analysis(demo):
    page = (demo / "index.html").read_text("utf-8")
    links = re.findall(r'class="card" href="([^"]+)"', page)
    assert len(links) == sum(map(len, TOURS.values()))
    assert all((demo / link).stat().st_size > 5000 for link in links)
    analyses = {name for title, group in COMMANDS.items() if title in TOURS for name in group}
    assert analyses <= set(re.findall(r"<code>bedside (\w+)", page))


def test_the_public_surface_is_as_recorded(demo):
    present, promised = surface(demo), recorded()
    assert broken(promised, present) == set(), "released names must keep working"
    assert present - promised == set(), "to promise these, run python -m tests.product.surface"


def assert_as_recorded(study):
    """After a change that is meant, run python -m tests.product.snapshots NAME."""
    lines, values = snapshots.taken(study)
    old_lines, old_values = snapshots.recorded(study.name)
    assert sorted(snapshots.differences(values, old_values).items())[:10] == []
    assert lines == old_lines


@pytest.mark.parametrize(
    "name", [name for named in TOURS.values() for name in named if name not in snapshots.BOOSTED]
)
def test_a_study_reads_as_recorded(demo, name):
    assert_as_recorded(demo / name)


@pytest.mark.skipif(not snapshots.has_recorded_scikit_learn(), reason="other boosted trees")
@pytest.mark.parametrize("name", snapshots.BOOSTED)
def test_a_boosted_study_reads_as_recorded(name, tmp_path):
    assert_as_recorded(snapshots.made(name, tmp_path))


def test_the_demo_keeps_a_model_that_it_did_not_make(run, tmp_path):
    (tmp_path / "fit").mkdir()
    (tmp_path / "fit" / "model.bedside").write_text("mine")
    assert "--overwrite" in run("demo", "--out", ".").err
    assert (tmp_path / "fit" / "model.bedside").read_text() == "mine"


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_the_examples_run(page, demo, run, tmp_path):
    shutil.copytree(demo / "data", tmp_path, dirs_exist_ok=True)
    names = {}
    for language, code in BLOCK.findall(page.read_text("utf-8")):
        if language == "python":
            exec(compile(code, str(page), "exec"), names)
            continue
        for line in code.replace("\\\n", " ").splitlines():
            if line.startswith("bedside "):
                done = run(*shlex.split(line, comments=True)[1:])
                assert done.status == 0, f"{line}\n{done.err}"


def test_every_report_is_short_fits_a_phone_and_prints_whole(demo, browser):
    page = browser.new_page()
    for report in sorted(demo.glob("*/report.html")):
        page.set_viewport_size({"width": 1280, "height": 800})
        page.goto(report.as_uri())
        assert page.evaluate("document.documentElement.scrollHeight") < 4000, report
        assert page.evaluate(OPENS_ON_THE_FIRST_SCREEN), report
        assert page.evaluate(LINKS_THAT_LEAD_NOWHERE) == [], report
        for cells in page.evaluate(COLUMNS_OF_NUMBERS):
            decimals = {len(found[1]) for cell in cells if (found := DECIMALS.match(cell))}
            assert len(decimals) <= 1, (report, cells)
        page.set_viewport_size({"width": 390, "height": 800})
        assert page.evaluate("document.documentElement.scrollWidth") <= 390, report
    page.goto((demo / "fit" / "report.html").as_uri())
    assert page.evaluate(HIDDEN) > 0
    page.press(".verdict .term >> nth=0", "Enter")
    page.wait_for_selector("#term-auc", state="visible")
    assert page.evaluate("document.querySelector('nav').getBoundingClientRect().top") == 0
    page.emulate_media(media="print")
    assert page.evaluate(HIDDEN) == 0
