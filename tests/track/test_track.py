import json

import numpy as np
import polars as pl
import pytest
from scipy.stats import norm

import bedside
from bedside.surveillance.hidden_markov import fit_hidden_markov
from bedside.surveillance.tracking.held_out import agreement, estimate_forward
from bedside.surveillance.tracking.recording import Recording
from bedside.surveillance.tracking.trackers import TRACKERS
from benchmarks import forecast_data

ROWS, KNOWN = 900, 700
COLUMNS = {"time": "time", "state": "state"}


def spells(rng, rows=ROWS):
    return np.cumsum(rng.random(rows) < 0.04) % 2


@pytest.fixture
def room():
    rng = np.random.default_rng(0)
    truth = spells(rng)
    return pl.DataFrame(
        {
            "time": (np.datetime64("2024-01-01T00:00") + np.arange(ROWS, dtype="m8[m]")).astype(
                str
            ),
            "noise": truth + rng.normal(0, 0.8, ROWS),
            "truth": np.array(["empty", "in use"])[truth],
        }
    ).with_columns(state=pl.when(pl.int_range(ROWS) < KNOWN).then("truth"))


def right(states):
    return (states["estimate"] == states["truth"])[KNOWN:].mean()


def test_the_command_fills_in_the_empty_states(run, room, tmp_path):
    shuffled = room.sample(fraction=1, shuffle=True, seed=0)
    shuffled.write_csv("room.csv")
    done = run("track", "room.csv", "--time", "time", "--state", "state", "--out", "out", "--json")
    results, states = json.loads(done.out), pl.read_csv("out/states.csv")
    assert states.columns == [*room.columns, "estimate", "probability_empty", "probability_in use"]
    assert states.select(room.columns).equals(shuffled)
    assert (states["probability_empty"] + states["probability_in use"]).to_numpy() == pytest.approx(
        1
    )
    by_eye = room.with_columns(
        estimate=pl.when(pl.col("noise") > 0.5).then(pl.lit("in use")).otherwise(pl.lit("empty"))
    )
    assert right(states.sort("time")) > right(by_eye) + 0.08
    assert sum(results["estimated"].values()) == ROWS - KNOWN

    accuracy = {model: one["accuracy"]["value"] for model, one in results["held_out"].items()}
    assert set(accuracy) == {"tm3n", "hmm", "logistic", "commonest"}
    assert min(accuracy["tm3n"], accuracy["hmm"]) > accuracy["logistic"] + 0.08
    assert accuracy[results["model"]] == pytest.approx(
        (states["estimate"] == states["state"]).mean()
    )
    assert f"The model chosen was {results['model']}" in (tmp_path / "out/report.html").read_text()
    assert "ignores time" in (tmp_path / "out/report.html").read_text()


def test_the_temporal_term_and_hindsight_each_help(room):
    online, smooth = (
        bedside.track(room, **COLUMNS, model="tm3n,m3n,crf", memory=0, smooth=smooth).held_out
        for smooth in (False, True)
    )
    for model in ("tm3n", "crf", "hmm"):
        assert online["m3n"].accuracy.value + 0.05 < online[model].accuracy.value
        assert online[model].accuracy.value < smooth[model].accuracy.value


def linked_sites(noise=1.2):
    rng = np.random.default_rng(1)
    truth = np.tile(rng.integers(2, size=(300, 1)), 3)
    signals = (truth + rng.normal(0, noise, truth.shape))[..., None]
    signals[rng.random(truth.shape) < 0.05] = np.nan
    return signals, truth, np.where(np.arange(300)[:, None] < 200, truth, -1)


def estimated(model, signals, labels, smooth=False, **options):
    recording = Recording(signals, labels, 2, np.arange(len(labels)), **options)
    return TRACKERS[model].train(recording, labels, smooth, np.random.default_rng(0))(labels)


@pytest.mark.parametrize("model", TRACKERS)
def test_no_later_row_moves_an_online_estimate(model):
    signals, _, labels = linked_sites()
    changed = signals.copy()
    changed[251:] = 40
    before, after = (estimated(model, one, labels, memory=32) for one in (signals, changed))
    assert np.array_equal(before[:251], after[:251])
    assert model == "commonest" or not np.array_equal(before[251], after[251])


@pytest.mark.parametrize("model", ["tm3n", "crf"])
def test_a_neighbour_whose_state_is_known_is_evidence(model):
    signals, truth, labels = linked_sites()
    labels[:, 0] = truth[:, 0]
    chances = estimated(model, signals, labels, neighbours=np.array([[0, 1]]))
    beside, apart = (chances.argmax(axis=2) == truth)[200:, 1:].mean(axis=0)
    assert beside > 0.9 > 0.8 > apart


def test_held_out_estimates_never_see_their_own_states(room):
    first = pl.int_range(ROWS) < KNOWN // 5
    flipped = room.with_columns(state=pl.when(first).then(pl.lit("in use")).otherwise("state"))
    before, after = (
        bedside.track(frame, **COLUMNS, model="tm3n").probabilities for frame in (room, flipped)
    )
    assert np.array_equal(before[: KNOWN // 5], after[: KNOWN // 5])
    assert not np.array_equal(before, after)


def test_forward_estimates_see_only_earlier_states():
    signals, _, labels = linked_sites()
    signals, flipped = np.nan_to_num(signals), labels.copy()
    flipped[80:200] = 1 - flipped[80:200]
    (scored, before), (_, after) = (
        estimate_forward(Recording(signals, one, 2, np.arange(300)), ["logistic"], False, 0, 1)
        for one in (labels, flipped)
    )
    assert np.flatnonzero(scored[:, 0] >= 0).tolist() == list(range(40, 200))
    assert np.array_equal(before["logistic"][:120], after["logistic"][:120])
    assert not np.allclose(before["logistic"][120:160], after["logistic"][120:160])


@pytest.mark.parametrize("best", ["tm3n", "hmm", "logistic"])
def test_the_default_is_the_model_that_suits_the_signal(best):
    rng = np.random.default_rng(0)
    truth = np.arange(400) // 20 % 2
    signal = {
        "tm3n": np.cumsum(2 * truth - 1 + rng.normal(0, 0.3, 400)),  # Only its trend tells.
        "hmm": rng.normal(0, 1 + 5 * truth),  # Only its spread tells.
        "logistic": truth + rng.normal(0, 0.01, 400),  # No model errs, so the simplest wins.
    }[best]
    rows = pl.DataFrame(
        {"time": range(400), "signal": signal, "state": [*truth[:-1].tolist(), None]}
    )
    chosen, named = (bedside.track(rows, **COLUMNS, model=model) for model in (None, best))
    assert (chosen.model, named.choice) == (best, None)
    assert np.array_equal(chosen.probabilities, named.probabilities)


@pytest.mark.parametrize("silent", [0, 6])
def test_a_first_stretch_with_one_state_or_no_signal_still_gives_a_choice(silent):
    truth = np.array([0] * 8 + [0, 0, 1, 1] * 5)
    signal = [None] * silent + (truth + np.cos(np.arange(28)) / 9).tolist()[silent:]
    result = bedside.track(
        pl.DataFrame({"time": range(28), "x": signal, "state": truth}), **COLUMNS
    )
    assert result.held_out[result.model].accuracy.value > 0.9


def test_nothing_is_carried_over_a_long_silence():
    signals, _, labels = linked_sites()
    changed, periods = signals.copy(), np.arange(300) + 100 * (np.arange(300) >= 250)
    changed[240:250] = 40
    before, after = (
        TRACKERS["tm3n"].train(
            Recording(one, labels, 2, periods, memory=32), labels, False, np.random.default_rng(0)
        )(None)
        for one in (signals, changed)
    )
    assert np.array_equal(before[250:], after[250:])


def test_the_hmm_is_the_forward_algorithm():
    rng = np.random.default_rng(0)
    truth = spells(rng, 4000)
    signals = (3 * truth + rng.normal(size=4000))[:, None, None]
    model = fit_hidden_markov(signals, truth[:, None], 2)
    assert model.means[:, 0] == pytest.approx([0, 3], abs=0.1)
    assert np.diag(model.transitions) == pytest.approx(0.96, abs=0.015)
    found, prior = (
        model.probabilities(model.log_emissions(signals[:50]), np.arange(50) > 0),
        model.initial,
    )
    for signal, belief in zip(signals[:50, 0, 0], found[:, 0], strict=True):
        joint = prior * norm.pdf(signal, model.means[:, 0], 1 / model.roots[:, 0, 0])
        assert belief == pytest.approx(joint / joint.sum())
        prior = belief @ model.transitions


def test_balanced_accuracy_counts_each_state_equally():
    labels, estimates = np.array([[0, 0, 0, 0, 1, 1, -1]]).T, np.array([[0, 0, 0, 0, 1, 0, 1]]).T
    scores = agreement(labels, np.eye(2)[estimates], 0)
    assert (scores.accuracy.value, scores.balanced_accuracy.value) == (5 / 6, 0.75)
    assert scores.confusion.tolist() == [[4, 0], [1, 1]]


@pytest.mark.parametrize(
    ("change", "options", "message"),
    [
        ({"state": pl.lit("empty")}, {}, "has 1 state"),
        ({"estimate": 1}, {}, 'already has "estimate"'),
        ({"noise": pl.lit("loud")}, {}, "gives 0 signals"),
        ({"noise": pl.when(pl.int_range(ROWS) < 9).then("noise")}, {}, "has 9 periods with both"),
        ({}, {"features": "noise,state"}, '--features cannot include "state"'),
        ({}, {"memory": -1}, "--memory must be"),
        ({}, {"neighbours": pl.DataFrame({"a": ["x"], "b": ["y"]})}, "needs --site"),
    ],
)
def test_bad_input_is_named(room, change, options, message):
    with pytest.raises(bedside.InputError, match=message):
        bedside.track(room.with_columns(**change), **COLUMNS, **options)


def test_a_drifting_signal_carries_a_warning(room):
    assert not bedside.track(room, **COLUMNS).warnings
    drifted = room.with_columns(pl.col("noise") + pl.col("state").is_null())
    assert "may have drifted" in bedside.track(drifted, **COLUMNS).warnings[-1]


def test_occupancy_without_trends_gives_the_reference_accuracy(shared):
    rows, truth = forecast_data.occupancy()
    tested = rows["Occupancy"].is_null().to_numpy()
    states = bedside.track(rows, time="date", state="Occupancy", model="tm3n", memory=0).tables[
        "states"
    ]
    found = states["estimate"].cast(int).to_numpy() == truth
    assert found[tested].mean() == pytest.approx(0.785, abs=0.005)


def test_the_drift_in_the_occupancy_files_is_noticed(shared):
    result = bedside.track(
        forecast_data.occupancy()[0], time="date", state="Occupancy", model="tm3n"
    )
    assert any("may have drifted" in warning for warning in result.warnings)


def test_a_state_that_means_unknown_and_an_idle_option_are_named(room):
    typed = room.with_columns(pl.col("state").cast(str).fill_null("unknown"))
    said = " ".join(bedside.track(typed, **COLUMNS, model="logistic", smooth=True).warnings)
    assert '"state" is "unknown" in 200 rows' in said
    assert "logistic, which does not use --smooth" in said
