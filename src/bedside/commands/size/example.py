"""`size` in the demo."""

from pathlib import Path

from bedside.commands.size.function import SampleSize, size


def example(folder: Path) -> SampleSize:
    return size(parameters=12, prevalence="15%", auc=0.78)
