"""From `--serial-interval` to the probability of each number of days."""

import re
from dataclasses import dataclass
from numbers import Real
from typing import Any

import numpy as np

from bedside.arrays import Floats
from bedside.errors import InputError
from bedside.studies.lists import number
from bedside.surveillance.growth.reproduction import gamma_serial_interval, mean_days
from bedside.tables import Origin, read_table
from bedside.tables.serial_interval import read_serial_interval
from bedside.unrecorded import Unrecorded

_TYPED_NUMBERS = re.compile(r"[-+\d.,; ]+")
_LONGEST_MEAN = 100


@dataclass(frozen=True)
class SerialInterval:
    """In days."""

    mean: float
    sd: float
    probabilities: Unrecorded[Floats]
    inputs: Unrecorded[tuple[Origin, ...]] = ()


def serial_interval(given: Any) -> SerialInterval:
    if isinstance(given, str) and _TYPED_NUMBERS.fullmatch(given):
        given = re.findall(r"[^,; ]+", given)
    if isinstance(given, Real | list | tuple | np.ndarray):
        return _gamma([number(each, "--serial-interval") for each in np.array(given).flat])
    table = read_table(given)
    shares = read_serial_interval(table)
    mean = mean_days(shares)
    sd = float(np.sqrt(shares @ (np.arange(shares.size) - mean) ** 2))
    return SerialInterval(mean, sd, shares, (table.origin,))


def _gamma(numbers: list[float]) -> SerialInterval:
    if len(numbers) != 2:
        raise InputError(
            "--serial-interval takes a mean and a standard deviation in days, such as 4.7,2.9, or "
            "a table of days and probabilities."
        )
    mean, sd = numbers
    if not (1 < mean <= _LONGEST_MEAN and 0.01 <= sd <= 4 * (mean - 1)):
        raise InputError(
            f"--serial-interval {mean:g},{sd:g}: the mean must be above 1 day and at most "
            f"{_LONGEST_MEAN}, and the standard deviation from 0.01 to 4 times the mean's excess "
            "over 1. For any other shape, give a table of days and probabilities."
        )
    return SerialInterval(mean, sd, gamma_serial_interval(mean, sd))
