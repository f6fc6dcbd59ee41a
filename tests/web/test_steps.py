"""From one result to the next form, without a browser."""

import re
from html import unescape

import pytest

import bedside
from benchmarks.serving import finished, risks_csv

pytestmark = pytest.mark.xdist_group("web")
CITY = {"scenario": "city", "periods": 30, "sites": 2, "agents": 2000}


def ticked(page, name):
    return re.findall(rf'name="{name}" value="([^"]*)" checked', page.text)


def selected(page, name):
    (choices,) = re.findall(rf'<select id="{name}".*?</select>', page.text, re.DOTALL)
    return re.findall(r'value="([^"]*)" selected', choices)


def studied(client, content, command, **choices):
    form = client.post("/files", files={"file": ("data.csv", content)})
    address = client.post(f"{form.url.path}/{command}", data=choices).url.path
    assert finished(client, client.get(f"/api{address}"))["state"] == "done"
    return client.get(address)


def test_a_repair_starts_from_the_choices_of_the_evaluation(client):
    rows = risks_csv(80, 0).decode().splitlines()[1:]
    content = "\n".join(
        ["first,second,died", *(f"0.{at + 10},{row}" for at, row in enumerate(rows))]
    )
    result = studied(
        client, content, "evaluate", outcome="died", predictions="second", thresholds="15%"
    )
    form = client.get(unescape(re.search(r'href="([^"]*)">Repair these', result.text)[1]))
    assert selected(form, "predictions") == ["second"] and 'value="15%"' in form.text


def test_a_learnt_network_becomes_the_next_studys_file(client):
    rows = (f"{row % 2},{(row % 2) ^ (row % 9 == 0)}" for row in range(90))
    result = studied(client, "\n".join(["flu,fever", *rows]), "discover", target="fever")
    form = client.post(f"{result.url.path}/then/query")
    assert "A network of 2 variables" in form.text and selected(form, "target") == ["fever"]


def test_a_simulation_gives_its_series_to_programs_and_to_forms(client):
    series = client.post("/api/simulate?download=series.csv", data=CITY).text
    assert series == bedside.simulate(**CITY).tables["series"].write_csv()
    assert client.post("/api/simulate?download=../log", data=CITY).status_code == 422
    form = client.post("/forms/simulate", data=CITY | {"then": "detect"})
    assert (ticked(form, "time"), ticked(form, "site")) == (["time"], ["site"])
