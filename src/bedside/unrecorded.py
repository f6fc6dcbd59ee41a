"""Which fields of a result are keys of results.json."""

import dataclasses
from collections.abc import Mapping
from typing import TYPE_CHECKING, Annotated, Any, TypeVar, get_args, get_origin

T = TypeVar("T")
_MARK = "not in results.json"

Unrecorded = Annotated[T, _MARK]
"""The type of a field that the report needs, but that is no key and so no promise."""


@dataclasses.dataclass(frozen=True, kw_only=True)
class Extensible:
    """A result with fields that depend on the kind of outcome.

    Each of `particulars` is an attribute, and a key beside the others unless it starts with "_".
    """

    particulars: Unrecorded[Mapping[str, Any]] = dataclasses.field(default_factory=dict)

    if not TYPE_CHECKING:

        def __getattr__(self, name: str) -> Any:
            if name not in self.__dict__.get("particulars", ()):
                raise AttributeError(f"'{type(self).__name__}' object has no attribute '{name}'")
            return self.particulars[name]


def recorded_items(instance: Any) -> dict[str, Any]:
    own = {
        field.name: getattr(instance, field.name)
        for field in dataclasses.fields(instance)
        if not (get_origin(field.type) is Annotated and _MARK in get_args(field.type))
    }
    particulars = instance.particulars if isinstance(instance, Extensible) else {}
    return own | {name: item for name, item in particulars.items() if not name.startswith("_")}
