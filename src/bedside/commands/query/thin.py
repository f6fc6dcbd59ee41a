"""What to say of an answer that rests on few of the rows that its network was learnt from."""

from collections.abc import Iterator

import polars as pl

from bedside.errors import counted, in_words, listing, shorten
from bedside.networks.support import FEW_ROWS, Support, ThinProbability
from bedside.studies.study import GraveWarning

_UNRELIABLE = "Unreliable"


def support_warnings(found: Support | None) -> Iterator[str]:
    if found is None:
        return
    if found.thin:
        more = [each.variable for each in found.thin[1:]]
        others = f" Under {FEW_ROWS} rows lie behind those of {listing(more)} too." if more else ""
        yield GraveWarning(
            f"This answer rests on {'few' if found.thin[0].rows else 'none'} of the "
            f"{found.rows:,} rows that the network was learnt from, so do not rely on it, however "
            f"sure it looks: {_described(found.thin[0])}.{others}"
        )
    elif found.expected_rows < FEW_ROWS:
        few = "less than one" if found.expected_rows < 1 else f"about {found.expected_rows:.0f}"
        yield (
            f"Few or none of the {found.rows:,} rows that the network was learnt from had these "
            f"findings together: it expects {few}. The answer is pieced together from other rows, "
            "and holds only if the network lacks no arc."
        )


def caution(found: Support | None) -> str | None:
    """For one patient's cell in a table."""
    if found and found.thin:
        return f"{_UNRELIABLE}: {_described(found.thin[0])}."
    if found and found.expected_rows < FEW_ROWS:
        return f"Under {FEW_ROWS} rows are expected to have had these findings together."
    return None


def cases_warnings(cautions: pl.Series) -> Iterator[str]:
    if count := cautions.count():
        thin = int(cautions.str.starts_with(_UNRELIABLE).sum())
        yield (
            f"For {counted(count, 'patient')}, few or none of the rows that the network was learnt "
            f"from had the same findings. The answer is unreliable for {thin:,} of them. See the "
            'column "caution" of cases.csv.'
        )


def _described(thin: ThinProbability) -> str:
    states = in_words(f"{shorten(name)}={shorten(state)}" for name, state in thin.states.items())
    rows = f"only {counted(thin.rows, 'row')}" if thin.rows else "no row"
    return f"for the probability of {listing([thin.variable])}, {rows} had {states or 'a value'}"
