"""`bedside demo`."""

from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

import bedside
from bedside.cli.delivery import OVERWRITE, QUIET, showing_progress
from bedside.threads import bound_this_process


def demo(
    *,
    out: Path = Path("bedside-demo"),
    overwrite: Annotated[bool, Parameter(help=OVERWRITE.option.help)] = False,
    quiet: Annotated[bool, Parameter(help=QUIET.help)] = False,
) -> None:
    """Run everything on built-in data, and write a page that links the reports.

    The first run also compiles the fast code, which later commands reuse. For example:

        bedside demo --out tour

    Parameters
    ----------
    out
        The folder for index.html, the reports, and the data that they were made from.
    """
    bound_this_process(jobs=1)
    with showing_progress(quiet):
        page = bedside.demo(out=out, overwrite=overwrite)
    if not quiet:
        print(f"Open {page.absolute().as_uri()}\nFiles to try the commands on: {out / 'data'}")
