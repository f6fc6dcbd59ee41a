"""What the app keeps, and who can reach it. Studies run in this process, to spare the workers."""

import errno
import json
import os
import re
import shutil
import zipfile
from contextlib import contextmanager
from functools import partial
from html import unescape
from pathlib import Path

import httpx
import polars as pl
import pytest
import xlsxwriter
from anyio.from_thread import start_blocking_portal

import bedside
from bedside.errors import InputError
from bedside.web import work
from bedside.web.app import create_app
from bedside.web.pool import Pool
from bedside.web.settings import Settings
from benchmarks.serving import finished, risks_csv

pytestmark = pytest.mark.xdist_group("web")
VERSION_1 = Path(__file__).with_name("workspace_version_1.zip")
TOKEN = "a-token-for-the-tests"


@pytest.fixture(autouse=True)
def no_workers(monkeypatch):
    async def run(_, function, *arguments, listener=None):
        return function(*arguments)

    async def warm(_):
        pass

    monkeypatch.setattr(Pool, "run", run)
    monkeypatch.setattr(Pool, "warm", warm)


@pytest.fixture
def quick_studies(monkeypatch):
    """For tests of the bookkeeping, which need no report."""

    def study(name, path, options, folder):
        (folder / "options.txt").write_text(text := repr(sorted(options.items())))
        return work.Product({"options.txt": len(text)}, name, "", (), ())

    monkeypatch.setattr(work, "run_study", study)


@pytest.fixture
def kept(tmp_path):
    """Made by the app, less its manuscripts and tables. Never remake it: it must keep opening."""
    with zipfile.ZipFile(VERSION_1) as packed:
        packed.extractall(tmp_path / "kept")
    return tmp_path / "kept"


@contextmanager
def app_on(workspace, **settings):
    """Yields a function that opens another browser."""
    app = create_app(Settings(workspace=workspace, **settings))
    headers = {"accept": "text/html"}
    if "token" in settings:
        headers["authorization"] = f"Bearer {TOKEN}"

    async def answer(request):
        response = await httpx.ASGITransport(app).handle_async_request(request)
        content = await response.aread()
        return httpx.Response(response.status_code, headers=response.headers, content=content)

    with (
        start_blocking_portal() as portal,
        portal.wrap_async_context_manager(app.state.service.open()),
    ):
        yield partial(
            httpx.Client,
            transport=httpx.MockTransport(lambda request: portal.call(answer, request)),
            base_url="http://127.0.0.1",
            headers=headers,
            follow_redirects=True,
        )


def entry(workspace, title):
    (path,) = (p for p in workspace.glob("*/*.json") if json.loads(p.read_text())["title"] == title)
    return path.with_suffix("")


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def upload(client, name, content):
    return client.post("/files", files={"file": (name, content)}).history[0].headers["location"]


def ended(client, started):
    """The address of the study that a page started."""
    assert started.url.path.startswith("/jobs/"), started.text
    finished(client, client.get(f"/api{started.url.path}"))
    return started.url.path


def value_of(page, name):
    if found := re.search(rf'<select[^>]* name="{name}".*?</select>', page, re.DOTALL):
        return unescape(re.search(r'value="([^"]*)" selected', found[0])[1])
    return unescape(re.search(rf'<input[^>]* name="{name}"[^>]* value="([^"]*)"', page)[1])


def test_version_1_opens_and_runs_next_weeks_file_with_its_choices(kept, tmp_path):
    study, model = entry(kept, "Weekly check"), entry(kept, "Build a model #1")
    (tmp_path / "next.csv").write_bytes(content := risks_csv(80, 9) + b"UNK,1\n")
    with app_on(kept) as browser:
        client = browser()
        home = client.get("/").text
        assert all(words in home for words in ("risks.csv", "Weekly check", "Build a model #1"))
        assert "damaged" not in home
        assert "At 20%" in client.get(f"/jobs/{study.name}").text
        risk = bedside.predict(model / "model.bedside", [{"risk": 0.3}], name="new").table["new"][0]
        assert f"{risk:.1%}" in client.post(f"/calculator/{model.name}", data={"f0": "0.3"}).text
        sent = {"file": ("next.csv", content)}
        again = ended(client, client.post(f"/jobs/{study.name}/again", files=sent))
    with app_on(kept) as browser:
        assert "Weekly check #2" in browser().get(again).text
        found = browser().get(f"/api{again}/files/results.json").json()
    expected = bedside.evaluate(tmp_path / "next.csv", thresholds="0.2", missing=["UNK"])
    assert found["models"] == json.loads(expected.to_json())["models"]


def test_records_have_the_keys_that_the_manual_gives(tmp_path, quick_studies, request):
    with app_on(tmp_path) as browser:
        client = browser()
        ended(client, client.post(upload(client, "a.csv", risks_csv(20, 0)) + "/profile"))
    file, study = (json.loads(path.read_text()) for path in sorted(tmp_path.glob("*/*.json")))
    manual = (request.config.rootpath / "docs/workspace.md").read_text("utf-8")
    rows = re.findall(r"^\| (Both|A file|A study|Its `result`) \| (.*?) \|", manual, re.MULTILINE)

    def keys(*records):
        return {key for of, row in rows if of in records for key in re.findall(r"`(\w+)`", row)}

    assert (file.keys(), study.keys()) == (keys("Both", "A file"), keys("Both", "A study"))
    assert study["result"].keys() == keys("Its `result`")


def test_deleting_a_programs_job_spares_a_browsers_study_of_its_file(tmp_path, quick_studies):
    with app_on(tmp_path) as browser:
        client = browser()
        sent = {"file": ("a.csv", risks_csv(20, 0))}
        job = finished(client, client.post("/api/jobs/profile", files=sent))["id"]
        file = entry(tmp_path, "a.csv")
        study = ended(client, client.post(f"/files/{file.name}/profile"))
        assert client.delete(f"/api/jobs/{job}").status_code == 204
        assert not file.exists() and client.get(study).status_code == 200


def test_a_kill_at_any_write_loses_nothing_that_was_finished(tmp_path, monkeypatch, quick_studies):
    live, moments, done = tmp_path / "live", [], []

    def copying(act):
        def act_after_a_copy(*arguments, **options):
            copy = shutil.copytree(live, tmp_path / f"killed{len(moments)}")
            moments.append((copy, list(done)))
            return act(*arguments, **options)

        return act_after_a_copy

    with app_on(live) as browser, monkeypatch.context() as patch:
        client = browser()
        for module, name in ((os, "fsync"), (os, "replace"), (shutil, "rmtree")):
            patch.setattr(module, name, copying(getattr(module, name)))
        file = upload(client, "risks.csv", risks_csv(20, 0))
        done.append(ended(client, client.post(f"{file}/evaluate", data={"outcome": "died"})))
        client.post(f"{done[0]}/rename", data={"title": "First"})
        second = ended(client, client.post(f"{file}/evaluate", data={"outcome": "died"}))
        client.post(f"{second}/delete")
    states = set()
    for folder, studies in moments:
        with app_on(folder) as browser:
            assert "damaged" not in browser().get("/").text
            for study in studies:
                assert "died" in browser().get(f"/api{study}/files/options.txt").text
            states.add(browser().get(f"/api{second}").json()["detail"])
        left = {path.name.removesuffix(".json") for path in folder.glob("*/*")}
        assert left == {path.stem for path in folder.glob("*/*.json")}
    assert any("stopped before" in (state or "") for state in states) and None in states


def test_a_folder_that_cannot_be_used_is_refused_unchanged(kept, tmp_path):
    with app_on(kept), pytest.raises(InputError, match="already open in another"):
        create_app(Settings(workspace=kept))
    for marker, message in (
        ('{"format": "bedside workspace", "version": 2}', "version 2, from a newer bedside"),
        ('{"format": "bedside work', "is damaged"),
        ("[]", "is damaged"),
    ):
        (kept / "workspace.json").write_text(marker)
        before = contents(kept)
        with pytest.raises(InputError, match=message):
            create_app(Settings(workspace=kept))
        assert contents(kept) == before
    for folder, message in ((tmp_path, "holds other files"), (kept / "workspace.json", "a file")):
        with pytest.raises(InputError, match=message):
            create_app(Settings(workspace=folder))


DAMAGE = {
    "cut record": lambda study: study.with_suffix(".json").write_text('{"title": "We'),
    "no record": lambda study: study.with_suffix(".json").unlink(),
    "no folder": shutil.rmtree,
    "one digit": lambda study: (study / "results.json").write_bytes(
        (study / "results.json").read_bytes().replace(b"1", b"2", 1)
    ),
}


@pytest.mark.parametrize("damage", DAMAGE)
def test_a_damaged_study_is_named_left_alone_and_can_be_deleted(kept, damage):
    study, other = entry(kept, "Weekly check"), entry(kept, "Build a model #1")
    DAMAGE[damage](study)
    before = contents(kept / "studies")
    with app_on(kept) as browser:
        client = browser()
        refused = client.get(f"/api/jobs/{study.name}/files/results.json")
        assert refused.status_code == 409 and "from a backup" in refused.text
        assert client.get(f"/jobs/{other.name}").status_code == 200
        assert contents(kept / "studies") == before
        (delete,) = re.findall(rf'action="(/\w+/{study.name}/delete)"', client.get("/").text)
        assert "damaged" not in client.post(delete).text
    assert {path.stem for path in (kept / "studies").iterdir()} == {other.name}


def test_studies_outlast_damage_to_their_file(kept):
    study, file = entry(kept, "Weekly check"), entry(kept, "risks.csv")
    file.with_suffix(".json").write_text("")
    with app_on(kept) as browser:
        assert browser().get(f"/jobs/{study.name}").status_code == 200
        assert "is damaged" in browser().get(f"/jobs/{study.name}/choices").text


def test_a_file_that_a_request_waits_on_is_not_kept(tmp_path, monkeypatch):
    monkeypatch.setattr(work, "study_json", lambda *_: str(len(list(tmp_path.glob("*/*")))))
    with app_on(tmp_path) as browser:
        assert browser().post("/api/evaluate", files={"file": b"a"}).text == "0"


def test_a_calculators_link_gives_the_calculator_alone(kept):
    study, file = entry(kept, "Build a model #1"), entry(kept, "risks.csv")
    cookies = {"bedside_visitor": json.loads(study.with_suffix(".json").read_text())["owner"]}
    with app_on(kept, token=TOKEN) as browser:
        owner, colleague = browser(cookies=cookies), browser()
        opened = owner.get(f"/calculator/{study.name}")
        assert "Max-Age=34560000" in opened.history[0].headers["set-cookie"]
        assert study.name in opened.text and "risks.csv" in owner.get("/").text
        key = opened.url.path.rpartition("/")[2]
        seen = colleague.post(opened.url, data={"f0": "0.3"}).text
        assert 'id="risk"' in seen
        seen += colleague.get("/").text
        assert not any(secret in seen for secret in (study.name, file.name, "risks.csv"))
        for path in ("jobs/{}", "files/{}", "api/jobs/{}", "api/jobs/{}/files/model.bedside"):
            assert colleague.get(path.format(key)).status_code == 404
        # Even the addresses of the study and the file give no right to delete.
        for path in (f"/jobs/{study.name}", f"/files/{file.name}"):
            assert "/delete" not in colleague.get(path).text
            assert colleague.post(f"{path}/delete").status_code == 403
            assert colleague.post(f"{path}/rename", data={"title": "x"}).status_code == 403
        assert colleague.delete(f"/api/jobs/{study.name}").status_code == 403
        colleague.post("/delete")
        assert owner.get(f"/jobs/{study.name}").status_code == 200
        owner.post(f"/jobs/{study.name}/delete")
        assert colleague.get(opened.url).status_code == 404


@pytest.mark.parametrize(
    ("is_kept", "settings", "words", "others_see"),
    [
        (False, {}, "It works only on this computer", False),
        (True, {}, "no link is private", True),
        (True, {"token": TOKEN}, "It works only on this computer", False),
        (True, {"token": TOKEN, "allowed_hosts": ("ward.test",)}, "the server's name", False),
    ],
)
def test_the_words_on_sharing_are_true(tmp_path, request, is_kept, settings, words, others_see):
    model = request.config.rootpath / "tests/modelfile/version_1/logistic.bedside"
    with app_on(tmp_path if is_kept else None, **settings) as browser:
        owner, other = browser(), browser()
        address = upload(owner, "mine.bedside", model.read_bytes())
        assert words in (calculator := owner.get(address)).text
        assert (address in other.get("/").text) == others_see
        assert address.rpartition("/")[2] not in other.get(calculator.url).text
        assert other.post(f"{address}/delete").is_success == others_see


def test_each_study_keeps_its_own_choices_and_the_file_its_reading(tmp_path, quick_studies):
    with xlsxwriter.Workbook(tmp_path / "wards.xlsx") as book:
        table = pl.read_csv(risks_csv(30, 0))
        table.write_excel(book, "north")
        table.rename({"died": "event"}).write_excel(book, "south")
    with app_on(None) as browser:
        client = browser()
        file = upload(client, "wards.xlsx", (tmp_path / "wards.xlsx").read_bytes())
        choices = [{"sheet": "north", "outcome": "died"}, {"sheet": "south", "outcome": "event"}]
        studies = [ended(client, client.post(f"{file}/evaluate", data=each)) for each in choices]
        for study, chosen in zip(studies, choices, strict=True):
            form = client.get(re.search(r'href="([^"]*)">Change the', client.get(study).text)[1])
            assert {name: value_of(form.text, name) for name in chosen} == chosen
        home = client.get("/").text
        assert all(words in home for words in ("#1", "#2", "Sheet: north", "Sheet: south"))
        client.post(f"{file}/reading", data={"sheet": "north", "missing": "UNK"})
        assert value_of(client.get(f"{file}?command=fit").text, "missing") == "UNK"
        renamed = client.post(f"{studies[0]}/rename", data={"title": " <b>North\n ward"})
        assert "&lt;b&gt;North ward" in renamed.text and "<b>North" not in renamed.text
        assert client.post(f"{studies[0]}/rename", data={"title": " "}).status_code == 422


def test_a_newer_model_takes_the_place_of_the_one_last_applied(kept, quick_studies):
    file, older = f"/files/{entry(kept, 'risks.csv').name}", entry(kept, "Build a model #1")
    with app_on(kept) as browser:
        client = browser()

        def offered():
            return value_of(client.get(f"{file}?command=predict").text, "model")

        ended(client, client.post(f"{file}/predict", data={"model": older.name}))
        upload(client, "newer.bedside", (older / "model.bedside").read_bytes())
        assert offered() == entry(kept, "newer.bedside").name
        ended(client, client.post(f"{file}/predict", data={"model": older.name}))
        assert offered() == older.name


def test_a_new_file_is_offered_the_studies_that_suit_it(kept, quick_studies):
    study, model = entry(kept, "Weekly check"), entry(kept, "Build a model #1")
    with app_on(kept) as browser:
        client = browser()
        other = upload(client, "other.csv", b"age,sex\n1,2\n")
        assert "same choices" not in client.get(other).text
        file = upload(client, "next.csv", risks_csv(20, 1))
        assert "Run with the same choices: Weekly check" in client.get(file).text
        sent = {"upload": file.removeprefix("/files/")}
        again = ended(client, client.post(f"/jobs/{study.name}/again", data=sent))
        options = client.get(f"/api{again}/files/options.txt").text
        assert "('missing', ['UNK'])" in options and "('thresholds', '0.2')" in options
        applied = ended(client, client.post(f"{file}/predict", data={"model": model.name}))
        assert "Model: Build a model #1" in client.get(applied).text
        client.post(f"/jobs/{model.name}/delete")
        assert "no longer here" in client.post(f"{applied}/again", data=sent).text


def test_the_rest_of_a_routine_stays_on_offer(kept, quick_studies):
    def offers(file):
        return re.findall('same choices: ([^"]*)"', client.get(file).text)

    study, old = entry(kept, "Weekly check"), f"/files/{entry(kept, 'risks.csv').name}"
    with app_on(kept) as browser:
        client = browser()
        ended(client, client.post(f"{old}/profile", data={"outcome": "died"}))
        file = upload(client, "next.csv", risks_csv(20, 1))
        before = offers(file)
        sent = {"upload": file.removeprefix("/files/")}
        ended(client, client.post(f"/jobs/{study.name}/again", data=sent))
        assert "Describe the table #1" in offers(file)
        assert set(before) - set(offers(file)) == {"Weekly check"}
        assert offers(old) == []


def test_a_full_disk_is_named_and_harms_nothing(kept, monkeypatch, quick_studies):
    def full(_):
        raise OSError(errno.ENOSPC, "No space left on device")

    file, before = f"/files/{entry(kept, 'risks.csv').name}", contents(kept)
    with app_on(kept) as browser:
        monkeypatch.setattr(os, "fsync", full)
        for path, sent in (
            ("/files", {"files": {"file": b"a\n1\n"}}),
            (f"{file}/evaluate", {"data": {"outcome": "died"}}),
        ):
            refused = browser().post(path, **sent)
            assert refused.status_code == 422 and "No space left" in refused.text
    assert contents(kept) == before


def test_a_network_is_asked_again_about_new_patients(quick_studies):
    network = "network n {}\nvariable a { type discrete [2] { y, n }; }\n"
    network += "probability (a) { table 0.5, 0.5; }\n"
    with app_on(None) as browser:
        client = browser()
        file = upload(client, "n.bif", network.encode())
        first = ended(client, client.post(f"{file}/query", files={"cases": ("old.csv", b"a\ny")}))
        again = ended(client, client.post(f"{first}/again", files={"file": ("new.csv", b"a\nn")}))
        assert "n.bif --cases new.csv" in client.get(f"/api{again}").json()["command_line"]

        colleague = browser()
        theirs = colleague.post(f"{first}/again", files={"file": ("theirs.csv", b"a\nn")})
        assert ended(colleague, theirs) in colleague.get("/").text
        assert "theirs.csv" not in client.get("/").text + client.get(file).text
        warned = [
            "Another browser" in each.get(f"{first}/choices").text for each in (client, colleague)
        ]
        assert warned == [False, True]
