"""A hub's tasks.json: what it asks for, and whether a file gives that."""

import hashlib
import json
import os
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import polars as pl

from bedside.errors import InputError, listing, shorten
from bedside.tables import Origin

TASK_IDS = ("reference_date", "target", "horizon", "target_end_date", "location")
_MOST_BYTES = 20_000_000


@dataclass(frozen=True)
class Choices:
    required: tuple[str, ...]
    allowed: tuple[str, ...]
    """Empty where the column must be."""


@dataclass(frozen=True)
class HubTarget:
    """One target in one type of output."""

    name: str
    kind: str
    """quantile, pmf, sample and so on."""
    columns: dict[str, Choices]
    """The task ids, and `output_type_id`."""
    required: bool
    units: str
    whole: bool
    lowest: float
    highest: float
    samples: tuple[int, int]
    """The fewest and most."""
    apart: tuple[str, ...]
    """The task ids that one sample does not span."""
    longest_id: int

    @property
    def ids(self) -> tuple[str, ...]:
        return self.columns["output_type_id"].allowed

    @property
    def horizons(self) -> list[int]:
        return [int(horizon) for horizon in self.columns["horizon"].allowed]


def read_tasks(
    path: "str | os.PathLike[str]", reference_date: str
) -> tuple[list[HubTarget], Origin]:
    """The targets of the round that has this date, or else of the last round."""
    file = Path(path)
    try:
        with file.open("rb") as stream:
            content = stream.read(_MOST_BYTES)
        rounds = [list(_targets(each)) for each in json.loads(content)["rounds"]]
        open_now = [r for r in rounds if reference_date in r[0].columns["reference_date"].allowed]
        chosen = (open_now or rounds)[-1]
    except InputError:
        raise
    except OSError as error:
        raise InputError(f'--hub-tasks: cannot read "{file}". {error.strerror}.') from error
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError) as error:
        raise InputError(
            f"--hub-tasks: {file.name} is not a hub's tasks.json, which is JSON with rounds of "
            f"model_tasks ({shorten(str(error))}). Look in the hub's folder hub-config."
        ) from error
    return chosen, Origin(file.name, str(file), hashlib.sha256(content).hexdigest(), "json")


def _targets(of_round: dict[str, Any]) -> Iterator[HubTarget]:
    for task in of_round["model_tasks"]:
        if set(task["task_ids"]) != set(TASK_IDS):
            raise InputError(
                f"--hub-tasks: this hub's files have the columns {listing(task['task_ids'])}, and "
                f"bedside writes {listing(TASK_IDS)}. Use --quantiles, and reshape quantiles.csv."
            )
        columns = {name: _choices(each) for name, each in task["task_ids"].items()}
        units = {each["target_id"]: each["target_units"] for each in task["target_metadata"]}
        for name in columns["target"].allowed:
            for kind, output in task["output_type"].items():
                ids, value = _choices(output.get("output_type_id", {})), output["value"]
                samples = output.get("output_type_id_params", {})
                target = HubTarget(
                    name,
                    kind,
                    columns | {"output_type_id": ids},
                    bool(output.get("is_required", samples.get("is_required", ids.required))),
                    str(units.get(name, "")).lower(),
                    value["type"] == "integer",
                    float(value.get("minimum", "-inf")),
                    float(value.get("maximum", "inf")),
                    (
                        int(samples.get("min_samples_per_task", 0)),
                        int(samples.get("max_samples_per_task", 0)),
                    ),
                    tuple(samples.get("compound_taskid_set") or ("location",)),
                    int(samples.get("max_length", 99)),
                )
                if kind == "quantile" and not all(0 < float(level) < 1 for level in target.ids):
                    raise ValueError("quantiles must lie between 0 and 1")
                if max(target.horizons, default=0) > 51:
                    raise ValueError("horizons must be under 52 weeks")
                yield target


def _choices(values: dict[str, Any]) -> Choices:
    required, optional = (
        tuple(map(str, values.get(key) or ())) for key in ("required", "optional")
    )
    return Choices(required, (*required, *optional))


def breaches(rows: pl.DataFrame, targets: list[HubTarget]) -> Iterator[str]:
    """Each way in which the hub would refuse these rows."""
    written = rows.partition_by("target", "output_type", as_dict=True)
    for name, kind in written.keys() - {(target.name, target.kind) for target in targets}:
        yield f'it has no target "{name}" of type {kind}'
    for target in targets:
        wanted = target.name in target.columns["target"].required
        if (own := written.get((target.name, target.kind))) is not None:
            yield from _breaches(own, target)
        elif target.required and (wanted or any(target.name == name for name, _ in written)):
            yield f'it requires "{target.name}" of type {target.kind}'


def _breaches(rows: pl.DataFrame, target: HubTarget) -> Iterator[str]:
    for column, choices in target.columns.items():
        if column == "output_type_id" and target.kind == "sample":
            continue
        found = set(rows[column].cast(pl.String).drop_nulls())
        if strange := sorted(found - set(choices.allowed)):
            yield f"it does not list the {column} {listing(strange, 4)}"
        if column != "target" and (lacking := sorted(set(choices.required) - found)):
            yield f'it requires the {column} {listing(lacking, 4)} for "{target.name}"'
    values = rows["value"]
    if not values.is_between(target.lowest, target.highest).all():
        yield f'"{target.name}" must lie between {target.lowest:g} and {target.highest:g}'
    if target.whole and (values % 1 != 0).any():
        yield f'"{target.name}" must be whole numbers'
    if target.kind == "sample":
        if not rows.group_by(TASK_IDS).len()["len"].is_between(*target.samples).all():
            yield f"it takes {target.samples[0]} to {target.samples[1]} samples"
        if (rows["output_type_id"].str.len_chars() > target.longest_id).any():
            yield f"a sample's name may have at most {target.longest_id} characters"
