import asyncio
import gzip
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import psutil
import pytest

import bedside
from bedside.web.pool import Pool
from bedside.web.refusals import Refusal
from bedside.web.settings import Settings
from benchmarks.serving import finished, risks_csv, serving

pytestmark = pytest.mark.xdist_group("web")
MODEL = Path(__file__).parents[1] / "modelfile/version_1/logistic.bedside"
ROW = {"age": 71, "smoker": 1, "ward": "east"}
LONG = {"data": {"outcome": "died", "repeats": "100"}, "files": {"file": risks_csv(3000, 0)}}


def test_users_at_once_each_get_what_the_command_line_prints(server, run, tmp_path):
    before, names = server.files(), [f"user{user}.csv" for user in range(6)]
    for user, name in enumerate(names):
        (tmp_path / name).write_bytes(risks_csv(200, user))

    def ask(name):
        with server.client() as client:
            upload = {"file": (name, (tmp_path / name).read_bytes())}
            return client.post("/api/evaluate", files=upload).text

    with ThreadPoolExecutor(6) as pool:
        assert list(pool.map(ask, names)) == [run("evaluate", n, "--json").out for n in names]
    assert server.files() == before


def test_predictions_are_the_models(client):
    rows = [{"age": 71, "smoker": 1, "ward": "east"}, {"age": None, "smoker": "0", "ward": "roof"}]
    found = client.post("/api/predict", json={"rows": rows, "explain": True}).json()["predictions"]
    expected = bedside.predict(MODEL, rows, explain=True).table
    assert [one["risk"] for one in found] == pytest.approx(expected["risk"].to_list())
    assert [one["low"] for one in found] == pytest.approx(expected["risk_low"].to_list())
    assert not found[0]["warnings"] and "ward" in " ".join(found[1]["warnings"])


@pytest.mark.parametrize(
    ("path", "sent", "status", "message"),
    [
        ("evaluate", {}, 422, "No file"),
        ("evaluate", {"files": {"file": b""}}, 422, "empty"),
        ("evaluate", {"files": {"file": bytes(range(256))}}, 422, "not a table"),
        ("evaluate", {"files": {"file": b"p,y\n.1,0\nSECRET,1\n.3,1"}}, 422, "SECRET"),
        ("evaluate", {"files": {"file": b"a"}, "data": {"out": "x"}}, 422, "no field"),
        ("evaluate", {"files": {"file": b"a"}, "data": {"seed": "x"}}, 422, "--seed"),
        ("evaluate", {"files": {"file": b"1\n" * 600_000}}, 413, "limit of 1 MB"),
        ("evaluate", {"files": {"file": gzip.compress(b"1,0\n" * 2_000_000)}}, 422, "limit"),
        (
            "evaluate",
            {"content": b"x", "headers": {"content-type": "multipart/form-data"}},
            400,
            "boundary",
        ),
        ("predict", {"content": b"{"}, 422, "JSON"),
        ("predict", {"content": b"[" * 5000}, 422, "JSON"),
        ("predict", {"json": {"rows": [{"age": 1}]}}, 422, "smoker"),
        ("predict", {"json": {"rows": [ROW | {"age": "SECRET"}]}}, 422, '"SECRET" is not a number'),
        ("predict", {"json": {"rows": [ROW | {"ward": ["SECRET"]}]}}, 422, "one value"),
        ("jobs/fit", {"files": {"file": b"a"}}, 422, "--outcome"),
        ("jobs/predict", {"files": {"file": b"a"}, "data": {"model": str(MODEL)}}, 422, "a path"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_bad_input_is_a_4xx_with_a_message(server, client, path, sent, status, message):
    before = server.files()
    response = client.post(f"/api/{path}", **sent)
    assert response.status_code == status and message in response.json()["detail"]
    assert server.files() == before and "SECRET" not in server.log()


def test_a_job_gives_the_commands_files_and_goes_when_deleted(server, client):
    before, upload = server.files(), {"file": ('../<a>"b.csv', risks_csv(300, 1))}
    status = finished(client, client.post("/api/jobs/calibrate", files=upload))
    assert status["state"] == "done" and status["command_line"].startswith("bedside calibrate")
    assert client.get(status["files"]["results.json"]).json()["n"] == 300
    report = client.get(status["files"]["report.html"])
    assert "<a>" not in report.text and "attachment" in report.headers["content-disposition"]
    assert client.get(status["files"]["report.docx"]).content.startswith(b"PK")
    assert client.get(f"/api/jobs/{status['id']}/files/..%2f..%2f..%2flog").status_code == 404
    assert client.delete(f"/api/jobs/{status['id']}").status_code == 204
    assert client.get(status["files"]["results.json"]).status_code == 404
    assert server.files() == before


def test_a_worker_that_dies_fails_alone(server, client):
    started = client.post("/api/jobs/fit", **LONG)
    while client.get(started.headers["location"]).json()["state"] == "queued":
        time.sleep(0.05)
    for worker in psutil.Process(server.process.pid).children():
        if "bedside.report.chart.preview" in worker.cmdline():
            worker.kill()
    status = finished(client, started)
    assert status["state"] == "failed" and "stopped unexpectedly" in status["detail"]
    assert client.post("/api/evaluate", files={"file": risks_csv(99, 0)}).status_code == 200


def test_no_user_sees_anothers_file(server, client):
    shown = client.post("/files", files={"file": ("mine.csv", risks_csv(50, 0))})
    assert len(shown.url.path.rpartition("/")[2]) >= 32 and "mine.csv" in client.get("/").text
    with server.client() as other:
        assert "mine.csv" not in other.get("/").text
        other.post("/delete")
    assert client.get(shown.url).status_code == 200
    assert all(path.stat().st_mode & 0o077 == 0 for path in server.files() if path.is_dir())
    client.post(f"{shown.url.path}/delete")
    assert client.get(shown.url).status_code == 404


def test_foreign_hosts_and_origins_are_refused(client):
    assert client.get("/", headers={"host": "example.org"}).status_code == 400
    assert client.post("/delete", headers={"origin": "http://example.org"}).status_code == 403
    assert "default-src 'none'" in client.get("/").headers["content-security-policy"]
    assert client.get("/docs").status_code == 404
    assert {"/api/evaluate", "/api/predict", "/api/jobs/fit"} <= set(
        client.get("/openapi.json").json()["paths"]
    )


def test_a_shared_server_needs_its_token(tmp_path):
    with pytest.raises(bedside.InputError, match="access token"):
        Settings(host="0.0.0.0")
    with serving(tmp_path, "--allow-host", "ward.example") as own, own.client() as client:
        assert client.get("/").status_code == client.get("/?token=wrong").status_code == 401
        bearer = {"authorization": f"Bearer {own.token}"}
        assert client.get("/openapi.json", headers=bearer).status_code == 200
        assert client.get(f"/?token={own.token}").url.query == b""
        assert client.get("/openapi.json").status_code == 200


@pytest.mark.parametrize(
    ("limit", "message"),
    [(("--max-minutes", 0.005), "longer than its limit"), (("--max-memory", 20), "more memory")],
)
def test_a_job_past_a_limit_is_stopped_and_files_expire(tmp_path, limit, message):
    with serving(tmp_path, *limit, "--keep-minutes", 0.02) as own, own.client() as client:
        empty = own.files()
        assert message in finished(client, client.post("/api/jobs/fit", **LONG))["detail"]
        deadline = time.monotonic() + 60
        while own.files() != empty and time.monotonic() < deadline:
            time.sleep(0.1)
        assert own.files() == empty
        client.post("/api/jobs/fit", **LONG)
    assert own.files() == set()


def test_a_full_queue_is_refused_until_work_leaves_it(tmp_path):
    async def crowd():
        pool = Pool(Settings(jobs=1, queue=2), tmp_path, seconds=60, overtime="")
        try:
            first = await asyncio.gather(
                *(pool.run(abs, -n) for n in range(4)), return_exceptions=True
            )
            return *first, await pool.run(abs, -9)
        finally:
            await pool.close()

    *served, refused, later = asyncio.run(crowd())
    assert served == [0, 1, 2] and later == 9
    assert isinstance(refused, Refusal) and "queue of 2 is full" in str(refused)
