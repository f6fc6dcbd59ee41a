"""Which fields of a result stay out of results.json."""

import dataclasses
from typing import Annotated, Any, TypeVar, get_args, get_origin

T = TypeVar("T")
_MARK = "not in results.json"

Unrecorded = Annotated[T, _MARK]
"""The type of a field that the report needs, but that is no key and so no promise."""


def recorded_names(instance: Any) -> list[str]:
    return [
        field.name
        for field in dataclasses.fields(instance)
        if not (get_origin(field.type) is Annotated and _MARK in get_args(field.type))
    ]
