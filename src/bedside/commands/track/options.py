"""The options of `track`."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Annotated

from bedside.commands import shared_options as shared
from bedside.commands.declaration import Command, Form, Option, Tour
from bedside.studies.lists import Names

if TYPE_CHECKING:
    from bedside.tables import Source


@dataclass(frozen=True, kw_only=True)
class TrackOptions(shared.CalendarOptions):
    """Estimate hidden states from noisy signals.

    The model learns from the rows that have a state, and estimates the others. For example:

        bedside track room.csv --time date --state Occupancy --features CO2 --out report
    """

    time: Annotated[Names, shared.TIME]
    neighbours: "Source | None" = shared.NEIGHBOURS.default(None)
    state: Annotated[
        str,
        Option(
            "The column of states. Leave it empty in the rows to estimate.",
            "State",
            "column",
            guess="state",
        ),
    ]
    site: Names | None = Option(
        "The column or columns that name the site, if there are several.",
        "Site",
        "columns",
        guess="site",
    ).default(None)
    features: Names | None = Option(
        "The columns of signals; every other column of numbers unless told.",
        "Signals",
        "columns",
        hint="With none ticked, every other column of numbers.",
    ).default(None)
    model: Names | None = Option(
        "tm3n, m3n, crf, hmm, logistic or commonest. The first of several gives the estimates, and "
        "the others are tested beside it. Unless told, whichever of tm3n, hmm and logistic best "
        "estimates later known states from earlier ones.",
        "Models",
        "names",
        hint="With none ticked, the best on your known states is chosen. Of several, the one that "
        "stands first in this list gives the estimates, and the others are tested beside it.",
        choices="bedside.surveillance.tracking.trackers:TRACKERS",
        open=True,
    ).default(None)
    smooth: bool = Option(
        "Use later rows too. Without it, each estimate is one that could be made at the time.",
        "Use later rows too",
    ).default(False)
    memory: int = Option(
        "How many periods back the signals' trends reach; 0 for no trends.",
        "Periods of memory",
        range=(0, 2048),
    ).default(8)


_QUESTION = "What state lies behind these noisy signals?"
COMMAND = Command(
    TrackOptions,
    tours={"track": Tour(_QUESTION)},
    form=Form(
        "Track a state",
        _QUESTION,
        main=("time", "state", "site", "features"),
        needs="Timed signals, and a column with the state in the rows where it is known.",
        suits="signals",
        downloads={"states.csv": "the estimates"},
    ),
)
