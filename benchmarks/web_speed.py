"""The web app.

The server has its default settings, and listens on loopback beside its client. Each user's answer
is compared, key for key, with `bedside.evaluate` on that user's file. Memory is the resident memory
of the server and its workers together, after the 100th upload and after the 1,000th; half of the
uploads go to `/api/evaluate`, and half through the pages, to be read and then deleted. An
evaluation's time is the best of three. A prediction's is the median of 1,000 requests that take
turns with `/healthz` on one open connection, from the standard library's client, for the default
model of `bedside fit` on the demo's patients.
"""

import http.client
import json
import statistics
import tempfile
import threading
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import psutil

import bedside
from bedside.commands.simulated_patients import admissions
from benchmarks.harness import BEDSIDE, Finding, run_command, seconds
from benchmarks.serving import Server, risks_csv, serving

USERS = 50
UPLOADS = 1000
PATIENT = {"age": 71, "sex": "male", "admission": "urgent", "systolic": 95, "creatinine": 1.8}


def measure() -> Iterator[Finding]:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        patients = admissions(folder)
        bedside.fit(patients, outcome="died", features=list(PATIENT), repeats=1).save(folder)
        with serving(folder, "--model-file", folder / "model.bedside") as server:
            yield many_users(server, folder)
            yield from many_uploads(server)
            for rows in (1000, 1_000_000):
                yield warm_evaluation(server, folder, rows)
            yield prediction(server, "One patient's prediction")
            yield prediction_beside_a_fit(server, patients)


def many_users(server: Server, folder: Path) -> Finding:
    paths = [folder / f"user{user}.csv" for user in range(USERS)]
    for user, path in enumerate(paths):
        path.write_bytes(risks_csv(1000 + user, user))
    together = threading.Barrier(USERS)

    def ask(path: Path) -> dict:
        with server.client() as client:
            together.wait()
            upload = {"file": (path.name, path.read_bytes())}
            return client.post("/api/evaluate", files=upload).json()

    start = time.perf_counter()
    with ThreadPoolExecutor(USERS) as pool:
        answers = list(pool.map(ask, paths))
    elapsed = time.perf_counter() - start
    expected = (bedside.evaluate(path).to_dict() for path in paths)
    right = sum(answer == own for answer, own in zip(answers, expected, strict=True))
    return Finding(
        f"{USERS} users at once, each with a different file",
        "all get their own right answer",
        f"{right} of {USERS}, in {elapsed:.1f} s from cold workers",
        right == USERS,
    )


def many_uploads(server: Server) -> Iterator[Finding]:
    before, memory = server.files(), {}
    with server.client() as client:
        for number in range(1, UPLOADS + 1):
            upload = {"file": (f"{number}.csv", risks_csv(1000, number))}
            if number % 2:
                client.post("/api/evaluate", files=upload).raise_for_status()
            else:
                shown = client.post("/files", files=upload).raise_for_status()
                client.post(f"{shown.url.path}/delete").raise_for_status()
            if number in (UPLOADS // 10, UPLOADS):
                memory[number] = megabytes(server)
    early, late = memory.values()
    work, left = f"{UPLOADS:,} uploads", len(server.files() - before)
    measured = f"{early:.0f} MB after {UPLOADS // 10}, {late:.0f} MB at the end"
    yield Finding(f"{work}: memory", "flat (within 5%)", measured, late <= 1.05 * early)
    yield Finding(f"{work}: files left", "none", str(left), left == 0)


def megabytes(server: Server) -> float:
    own = psutil.Process(server.process.pid)
    return sum(process.memory_info().rss for process in (own, *own.children())) / 1e6


def warm_evaluation(server: Server, folder: Path, rows: int) -> Finding:
    path = folder / "risks.csv"
    path.write_bytes(content := risks_csv(rows, 0))
    with server.client() as client:
        (web,) = seconds(
            lambda: client.post("/api/evaluate", files={"file": content}).raise_for_status()
        )
    command = min(run_command(*BEDSIDE, "evaluate", path, "--json").seconds for _ in range(3))
    return Finding(
        f"Warm evaluation of {rows:,} rows",
        "no slower than the command line",
        f"{web:.2f} s against {command:.2f} s",
        web <= command,
    )


def prediction(server: Server, work: str) -> Finding:
    body = json.dumps({"rows": [PATIENT]}).encode()
    with closing(http.client.HTTPConnection(server.address.removeprefix("http://"))) as connection:

        def timed(method: str, path: str, body: bytes | None = None) -> float:
            start = time.perf_counter()
            connection.request(method, path, body, {"Content-Type": "application/json"})
            response = connection.getresponse()
            answer = response.read()
            if response.status != 200:
                raise RuntimeError(answer)
            return 1000 * (time.perf_counter() - start)

        pairs = [
            (timed("POST", "/api/predict", body), timed("GET", "/healthz")) for _ in range(1000)
        ]
    predict, health = map(statistics.median, zip(*pairs, strict=True))
    measured = f"{predict / health:.1f} times: {predict:.2f} ms against {health:.2f} ms"
    return Finding(work, "at most 3 times `/healthz`", measured, predict <= 3 * health)


def prediction_beside_a_fit(server: Server, patients: Path) -> Finding:
    with server.client() as client:
        options = {"outcome": "died", "repeats": "50"}
        started = client.post("/api/jobs/fit", data=options, files={"file": patients.read_bytes()})
        job = started.raise_for_status().headers["Location"]
        while not client.get(job).json()["progress"]["done"]:
            time.sleep(0.2)
        found = prediction(server, "The same, while a `fit` runs")
        if client.get(job).json()["state"] != "running":
            raise RuntimeError("The fit ended before the predictions did.")
        client.delete(job)
    return found
