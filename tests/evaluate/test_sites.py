"""Pooling over sites."""

import json

import numpy as np
import polars as pl
import pytest
from scipy.optimize import minimize_scalar
from scipy.special import expit, logit, softmax

import bedside
from bedside.errors import InputError
from bedside.metrics.estimate import Estimate, normal_interval
from bedside.validation.heterogeneity import LOGIT, PLAIN, pool


def ends(estimate):
    return [estimate.low, estimate.high]


@pytest.mark.parametrize(
    ("column", "key", "scale"),
    [("auc", "logit_auc", LOGIT), ("in_the_large", "in_the_large", PLAIN)],
)
def test_pooling_equals_metafor(shared, column, key, scale):
    folder = shared / "reference" / "modelling"
    regions = pl.read_csv(folder / "gusto_regions.csv").select(column, f"{column}_se")
    expected = json.loads((folder / "gusto_meta_analysis.json").read_text("utf-8"))[key]
    found = pool([normal_interval(*row) for row in regions.rows()], scale)
    own = expected.get("auc_scale", expected)
    assert found.tau2 == pytest.approx(expected["tau2"], abs=1e-8)
    assert 100 * found.i2 == pytest.approx(expected["i2_percent"], abs=1e-4)
    assert found.mean.value == pytest.approx(own["estimate"], abs=1e-7)
    assert ends(found.mean) == pytest.approx(own["ci95"], abs=1e-7)
    assert ends(found.prediction) == pytest.approx(own["prediction95_df_k_minus_2"], abs=1e-7)


@pytest.mark.parametrize("unit", [1e-4, 1, 1e5])
def test_the_variance_between_sites_maximises_the_restricted_likelihood(unit):
    rng = np.random.default_rng(0)
    errors = rng.uniform(0.1, 1, 9)
    values = rng.normal(0, np.hypot(errors, 0.8))

    def deviance(between):
        weights = 1 / (errors**2 + between)
        residuals = values - np.average(values, weights=weights)
        return weights @ residuals**2 - np.log(weights).sum() + np.log(weights.sum())

    best = minimize_scalar(deviance, bounds=(0, 10), options={"xatol": 1e-9}).x
    found = pool(list(map(normal_interval, unit * values, unit * errors)))
    assert found.tau2 == pytest.approx(best * unit**2, rel=1e-5)


def test_an_auc_whose_interval_is_cut_off_at_1_still_counts():
    aucs = [(0.97, 0.03), (0.8, 0.04), (0.85, 0.05)]
    found = pool([*(normal_interval(*each, 0, 1) for each in aucs), Estimate(1, 1, 1)], LOGIT)
    plain = pool([normal_interval(logit(a), error / (a * (1 - a))) for a, error in aucs])
    assert found.left_out == (3,)
    assert found.mean.value == pytest.approx(expit(plain.mean.value))


@pytest.fixture(scope="module")
def centres():
    rng, rows = np.random.default_rng(1), 900
    site, x = rng.integers(6, size=rows), rng.normal(size=rows)
    true = x + np.linspace(-1, 1, 6)[site]
    latent, classes = true + rng.logistic(size=rows), softmax(np.outer(x, [-1, 0, 1]), axis=1)
    ending, lost = rng.exponential(np.exp(-true)), rng.uniform(0, 4, rows)
    return pl.DataFrame(
        {
            "centre": site + 1,
            "risk": expit(x),
            "died": 1 * (latent > 0),
            "amount": latent,
            "level": np.digitize(latent, [-1, 1]),
            "time": np.minimum(ending, lost),
            "status": 1 * (ending < lost),
            **{f"risk_{level}": classes[:, level] for level in range(3)},
        }
    )


LEVELS = ["risk_0", "risk_1", "risk_2", "level"]
KINDS = {
    "binary": (["risk", "died"], {}, "calibration_in_the_large"),
    "follow-up": (["risk", "time", "status"], {"time": "time", "horizon": 1}, "uno_c"),
    "continuous": (["risk", "amount"], {"kind": "continuous"}, "slope"),
    "ordinal": (LEVELS, {"kind": "ordinal"}, "c"),
    "multiclass": (LEVELS, {"kind": "multiclass"}, "auc"),
}


@pytest.mark.parametrize(("columns", "options", "measure"), KINDS.values(), ids=KINDS)
def test_every_kind_pools_what_each_site_gives_alone(centres, columns, options, measure):
    frame, options = centres.select("centre", *columns), {"outcome": columns[-1], **options}
    result = bedside.evaluate(frame, site="centre", **options)
    (name,) = result.models
    alone = bedside.evaluate(frame.filter(centre=2).drop("centre"), **options).models[name]
    own = getattr(result.sites[1].models[name], measure)
    assert vars(own) == pytest.approx(vars(getattr(alone, measure)))
    found = result.to_dict()["pooled"][name][measure]
    assert found["sites"] == 6
    assert found["prediction"]["low"] < found["mean"]["low"] < found["mean"]["value"]
    assert "At a new site, expect" in " ".join(str(result).split())
    assert "sites_1" in [figure.name for figure in result._document().figures()]
    assert result.tables["pooled"].height == len(result.pooled[name])


def test_a_site_without_events_is_named_and_two_sites_predict_nothing(centres):
    frame = centres.select("centre", "risk", "died").filter(
        (pl.col("centre") < 3) | ((pl.col("centre") == 3) & (pl.col("died") == 0))
    )
    result = bedside.evaluate(frame, site="centre")
    assert result.pooled["risk"]["auc"].sites == 2
    assert np.isnan(result.pooled["risk"]["auc"].prediction.low)
    assert any('1 site, "3"' in warning for warning in result.warnings)
    assert "Forest plot" in result.to_html()


def test_sites_that_cannot_be_pooled_are_refused(centres):
    frame = centres.select("centre", "risk", "died")
    with pytest.raises(InputError, match="from 2 to 200 sites"):
        bedside.evaluate(frame.filter(centre=1), site="centre")
    with pytest.raises(InputError, match="the site is missing"):
        bedside.evaluate(frame.with_columns(pl.col("centre").replace(2, None)), site="centre")
    with pytest.raises(InputError, match="no other role"):
        bedside.evaluate(frame, site="died")
