"""The simulated tables on which the demo and the manual fit models. Each function writes one."""

from functools import partial
from pathlib import Path

import numpy as np
import polars as pl

from bedside.files import write_files
from bedside.tables import write_csv

DISABILITY = ("no symptoms", "mild", "moderate", "severe")
_USUAL_WORDS = (
    "patients study results methods treatment clinical outcome data group effect dose weeks "
    "symptoms hospital adults risk care analysis years baseline response therapy safety scale"
)
_TRIAL_WORDS = "randomised placebo blinded allocation multicentre endpoint enrolled efficacy"
_OTHER_WORDS = "review case mice editorial survey receptor retrospective cost"


def admissions(folder: Path) -> Path:
    """Patients of four hospitals, with categories, gaps and a U-shaped effect."""
    return written(folder / "simulated_patients.csv", _admissions()[:800])


def admissions_dictionary(folder: Path) -> Path:
    rows = [
        ("died", "Death in hospital", None, "0, Survived | 1, Died"),
        ("age", "Age", "years", None),
        ("sex", "Sex", None, None),
        ("admission", "Type of admission", None, None),
        ("systolic", "Systolic pressure", "mmHg", None),
        ("creatinine", "Creatinine", "mg/dL", None),
    ]
    frame = pl.DataFrame(rows, schema=["column", "label", "unit", "levels"], orient="row")
    return written(folder / "dictionary.csv", frame)


def new_admissions(folder: Path) -> Path:
    """More such patients, without outcomes. One has an unknown category, and one a wrong unit."""
    frame = _admissions()[800:].drop("died")
    frame[3, "admission"], frame[7, "creatinine"] = "transfer", 97
    return written(folder / "new_patients.csv", frame)


def strokes(folder: Path) -> Path:
    """Patients with a skewed length of stay, and one of four grades of disability."""
    rng, rows = np.random.default_rng(5), 900
    age = rng.normal(71, 12, rows).clip(25, 99).round()
    deficit = rng.gamma(2, 4, rows).clip(0, 35).round()
    bleed, alone = rng.random(rows) < 0.15, rng.random(rows) < 0.35
    nights = 2.5 * (1 + deficit) ** 0.55 * np.exp(0.01 * (age - 71) + 0.3 * bleed + 0.25 * alone)
    harm = 0.05 * (age - 71) + 0.22 * (deficit - 8) + 0.8 * bleed + rng.logistic(size=rows)
    columns = {
        "id": np.arange(1, rows + 1),
        "age": age.astype(int),
        "nihss": deficit.astype(int),
        "stroke": np.where(bleed, "haemorrhagic", "ischaemic"),
        "lives_alone": np.where(alone, "yes", "no"),
        "nights": np.ceil(nights * rng.gamma(5, 1 / 5, rows)).astype(int),
        "disability": np.array(DISABILITY)[np.digitize(harm, [-1.2, 0.4, 2])],
    }
    return written(folder / "simulated_strokes.csv", pl.DataFrame(columns))


def clinic_visits(folder: Path) -> Path:
    """Kidney patients, of whom the young were seldom tested for albumin."""
    rng, rows = np.random.default_rng(5), 700
    age = rng.normal(62, 12, rows).clip(20, 95).round()
    smoking = rng.choice(3, rows, p=[0.5, 0.3, 0.2])
    damage = rng.normal(0.03 * (age - 62) + 0.2 * smoking)
    egfr = (58 - 10 * damage + rng.normal(0, 9, rows)).clip(8, 120).round()
    albumin = (40 - 2.5 * damage + rng.normal(0, 3, rows)).round()
    log_odds = -1.5 - 0.04 * (egfr - 58) - 0.15 * (albumin - 40) + 0.4 * smoking
    habits = pl.Series(np.array(["never", "former", "current"])[smoking])
    columns = {
        "id": np.arange(1, rows + 1),
        "age": age.astype(int),
        "smoking": habits.scatter(np.flatnonzero(rng.random(rows) < 0.15), None),
        "egfr": np.where(rng.random(rows) < 0.05, np.nan, egfr),
        "albumin": np.where(rng.logistic(size=rows) > (age - 50) / 12, np.nan, albumin),
        "progressed": (rng.logistic(size=rows) < log_odds).astype(int),
    }
    return written(folder / "simulated_clinic.csv", pl.DataFrame(columns))


def relapses(folder: Path) -> Path:
    """Follow-up after surgery for a cancer, in which death competes with relapse."""
    rng = np.random.default_rng(7)
    rows = 1000
    age, size = rng.normal(66, 10, rows).round(), rng.lognormal(3.1, 0.45, rows).round()
    grade, sex = rng.choice(3, rows, p=[0.45, 0.35, 0.2]), rng.integers(2, size=rows)
    relapse = 0.05 * np.exp(0.035 * (size - 22) + 0.55 * grade)
    death = 0.03 * np.exp(0.08 * (age - 66) + 0.4 * sex)
    ends = np.array([rng.uniform(2, 12, rows), *rng.exponential(1 / np.array([relapse, death]))])
    columns = {
        "age": age.astype(int),
        "sex": np.array(["female", "male"])[sex],
        "size": size.astype(int),
        "grade": np.array(["low", "middle", "high"])[grade],
        "days": np.ceil(365.25 * ends.min(axis=0)).astype(int),
        "status": np.array(["censored", "relapse", "death"])[ends.argmin(axis=0)],
    }
    return written(folder / "simulated_relapses.csv", pl.DataFrame(columns))


def discharges(folder: Path) -> Path:
    """Records of which some hold an error, and only a third of those have been noticed."""
    rng, rows = np.random.default_rng(2), 1500
    drugs, days = rng.poisson(6, rows), rng.gamma(2, 3, rows).round().astype(int) + 1
    weekend, transfers = rng.random(rows) < 0.25, rng.poisson(0.7, rows)
    log_odds = -5.4 + 0.55 * (drugs - 6) + 2.2 * weekend + 1.4 * transfers
    noticed = (rng.logistic(size=rows) < log_odds) & (rng.random(rows) < 1 / 3)
    columns = {
        "record_id": [f"D{number:04}" for number in range(1, rows + 1)],
        "age": rng.normal(66, 14, rows).clip(18, 99).astype(int),
        "drugs": drugs,
        "nights": days,
        "weekend": np.where(weekend, "yes", "no"),
        "transfers": transfers,
        "error": pl.Series(noticed.astype(int)).replace(0, None),
    }
    return written(folder / "simulated_discharges.csv", pl.DataFrame(columns))


def genes(folder: Path) -> tuple[Path, Path]:
    """A row for each of 1,000 genes, of which the first 8 matter, and the samples' outcomes."""
    rng, count = np.random.default_rng(3), 80
    relapse, levels = rng.permutation(count) < 32, rng.normal(8, 1, (1000, count))
    levels[:8] += 1.1 * relapse
    samples = [f"S{number:02}" for number in range(1, count + 1)]
    names = pl.DataFrame({"gene": [f"G{number:04}" for number in range(1, len(levels) + 1)]})
    by_sample = pl.DataFrame(levels.round(2), samples, orient="row")
    outcomes = pl.DataFrame({"sample": samples, "relapse": np.where(relapse, "yes", "no")})
    return (
        written(folder / "simulated_genes.csv", names.hstack(by_sample)),
        written(folder / "simulated_samples.csv", outcomes.reverse()),
    )


def abstracts(folder: Path) -> Path:
    """Bags of words, as if from papers screened for a review of trials."""
    rng, rows = np.random.default_rng(4), 600
    included = rng.random(rows) < 0.2
    lists = [words.split() for words in (_USUAL_WORDS, _TRIAL_WORDS, _OTHER_WORDS)]
    texts = [
        " ".join(rng.choice(lists[kind]) for kind in rng.choice(3, 25, p=shares))
        for shares in np.where(included[:, None], [0.8, 0.15, 0.05], [0.83, 0.05, 0.12])
    ]
    columns = {"id": np.arange(1, rows + 1), "abstract": texts, "included": included.astype(int)}
    return written(folder / "simulated_abstracts.csv", pl.DataFrame(columns))


def _admissions() -> pl.DataFrame:
    rng, rows = np.random.default_rng(0), 900
    hospital, admission = rng.integers(4, size=rows), rng.choice(3, rows, p=[0.5, 0.3, 0.2])
    age = rng.normal(64, 13, rows).clip(18, 98).round()
    pressure = rng.normal(128, 24, rows).clip(60, 220).round()
    creatinine = rng.lognormal(0, 0.4, rows).round(2)
    log_odds = -2.6 + 0.055 * (age - 64) + 1.5 * np.log(creatinine) + ((pressure - 135) / 32) ** 2
    log_odds += np.array([0, -0.8, 0.9])[admission] + np.array([0, 0.4, -0.3, 0.1])[hospital]
    return pl.DataFrame(
        {
            "id": np.arange(1, rows + 1),
            "hospital": np.array(["north", "south", "east", "west"])[hospital],
            "age": age.astype(int),
            "sex": rng.choice(["female", "male"], rows),
            "admission": np.array(["urgent", "elective", "emergency"])[admission],
            "systolic": pressure.astype(int),
            "creatinine": np.where(rng.random(rows) < 0.1, np.nan, creatinine),
            "died": (rng.logistic(size=rows) < log_odds).astype(int),
        }
    )


def written(path: Path, frame: pl.DataFrame) -> Path:
    write_files({path: partial(write_csv, frame)})
    return path
