"""What a calculation of sample size finds, and how it asks for what it needs."""

from dataclasses import dataclass, field
from typing import Any

from bedside.commands.declaration import declared, flag
from bedside.commands.size.options import SizeOptions
from bedside.errors import InputError
from bedside.unrecorded import Unrecorded


@dataclass(frozen=True)
class Criterion:
    aim: str
    needed: int


@dataclass(frozen=True, kw_only=True)
class SizePlan:
    criteria: dict[str, Criterion]
    assumptions: dict[str, float]
    method: Unrecorded[str]
    event_share: Unrecorded[float | None] = None
    remarks: Unrecorded[list[str]] = field(default_factory=list)
    doubts: Unrecorded[list[str]] = field(default_factory=list)


def required(options: SizeOptions, name: str) -> Any:
    if (value := getattr(options, name)) is None:
        meaning = declared(SizeOptions)[name].option.help
        raise InputError(f"This needs {flag(name)}: {meaning[0].lower()}{meaning[1:]}")
    return value
