"""`growth` in the demo."""

from pathlib import Path

from bedside.commands.growth.function import Growth, growth
from bedside.commands.nowcast.example import write_cases


def example(folder: Path) -> Growth:
    cases = write_cases(folder)
    return growth(
        cases, time="onset", reported="reported", site="region", serial_interval="4.7,2.9"
    )
