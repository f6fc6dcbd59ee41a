"""What the kinds whose outcomes are classes share."""

from collections.abc import Mapping
from typing import ClassVar

import numpy as np

from bedside.fitted.method import Method
from bedside.learners.names import LEARNERS
from bedside.outcomes.kind import Kind
from bedside.studies.study import OutcomeRecord
from bedside.targets import Target
from bedside.validation.candidates import EVENT_RATE


class ClassKind(Kind):
    learners: ClassVar[Mapping[str, Method]] = LEARNERS
    null: ClassVar[str | None] = EVENT_RATE

    def counts(self, record: OutcomeRecord, target: Target) -> tuple[int | None, dict[str, int]]:
        counts = np.bincount(target.y, minlength=len(record.labels)).tolist()
        events = None if record.event is None else counts[-1]
        return events, dict(zip(record.labels, counts, strict=True))
