"""The public surface as lines of text. `python -m tests.product.surface` records new ones."""

import importlib
import inspect
import json
import tempfile
from pathlib import Path

import numpy as np
import polars as pl

import bedside
from bedside.cli.app import COMMANDS, build
from bedside.web.app import create_app
from bedside.web.settings import Settings

RECORD = Path(__file__).with_name("surface.txt")
PUBLIC = ["bedside", "bedside.calibrators", "bedside.learners", "bedside.preparation"]


def flags():
    app = build()
    for command in (name for group in COMMANDS.values() for name in group):
        arguments = app[command].assemble_argument_collection().filter_by(show=True)
        yield f"command {command}"
        yield " ".join([f"command {command} requires", *(a.name for a in arguments if a.required)])
        for argument in arguments:
            yield from (f"flag {command} {name}" for name in argument.names if name.startswith("-"))


def parameters(name, function):
    found = inspect.signature(function).parameters.values()
    required = [p.name for p in found if p.default is p.empty and "VAR" not in p.kind.name]
    yield f"python {name} requires {' '.join(required)}".strip()
    for position, parameter in enumerate(found):
        place = f"at {position}" if "POSITIONAL" in parameter.kind.name else "keyword"
        default = "" if parameter.default is parameter.empty else f" = {parameter.default!r}"
        yield f"python {name}({parameter.name}) {place}{default}"


def python_names():
    for module in map(importlib.import_module, PUBLIC):
        for name in module.__all__:
            member, path = getattr(module, name), f"{module.__name__}.{name}"
            yield f"python {path}"
            if callable(member) and member is not bedside.InputError:
                yield from parameters(path, member)


def routes():
    for path, methods in create_app(Settings()).openapi()["paths"].items():
        for method, operation in methods.items():
            route = f"route {method.upper()} {path}"
            yield route
            for body in operation.get("requestBody", {}).get("content", {}).values():
                yield from (f"{route} {field}" for field in body["schema"].get("properties", ()))


def keys(value, path):
    if isinstance(value, dict) and {"value", "low", "high"} <= value.keys():
        yield from (f"key estimate.{key}" for key in value)
    elif isinstance(value, dict):
        for key, item in value.items():
            yield f"{path}.{key}"
            yield from keys(item, f"{path}.{key}")
    elif isinstance(value, list):
        for item in value:
            yield from keys(item, f"{path}[]")


def outputs(demo):
    """The keys of each results.json that the demo wrote, and the columns of each table."""
    for file in demo.glob("*/results.json"):
        yield from keys(json.loads(file.read_text("utf-8")), f"key {file.parent.name}")
        for table in file.parent.glob("*.csv"):
            header = table.read_text("utf-8-sig").partition("\n")[0]
            yield from (f"column {file.parent.name}/{table.name} {c}" for c in header.split(","))


def outputs_of_an_unstable_network():
    """The demo's network is too sure of itself to have missed any arc."""
    rng = np.random.default_rng(0)
    alike = pl.DataFrame(rng.normal(size=(80, 1)) + 0.5 * rng.normal(size=(80, 25)))
    with tempfile.TemporaryDirectory() as folder:
        bedside.discover(alike, bootstrap=10, restarts=0).save(Path(folder) / "discover")
        return [line for line in outputs(Path(folder)) if "missed_arcs" in line]


def surface(demo):
    return {*flags(), *python_names(), *routes(), *outputs(demo), *outputs_of_an_unstable_network()}


def broken(promised, present):
    """The promises that no longer hold. An argument that was required may become optional."""

    def relaxed(line):
        name, found, required = line.partition(" requires")
        if not found:
            return line.endswith(") keyword") and any(
                now.startswith(f"{line} = ") for now in present
            )
        lines = [now.partition(" requires") for now in present]
        return any(
            own == name and word and set(now.split()) <= set(required.split())
            for own, word, now in lines
        )

    return {line for line in promised - present if not relaxed(line)}


def recorded():
    return set(RECORD.read_text("utf-8").splitlines())


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        lines = surface(bedside.demo(out=folder).parent) | recorded()
    RECORD.write_text("\n".join(sorted(lines)) + "\n", "utf-8")
