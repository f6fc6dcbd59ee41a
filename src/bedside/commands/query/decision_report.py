"""What the report of `query` says about decisions."""

from collections.abc import Iterator, Mapping, Sequence
from typing import TYPE_CHECKING

import numpy as np
import polars as pl

from bedside.commands.query.advice import NextTest
from bedside.commands.query.deciding import Choice
from bedside.commands.query.rules import DecisionSituation, Rule
from bedside.commands.query.sensitivity import MOST_UTILITIES, DecisionBand, Thresholds, test_name
from bedside.commands.query.study import QueryStudy
from bedside.commands.query.utilities import ACTIONS
from bedside.errors import counted, in_words
from bedside.report import drawing, naming
from bedside.report.document import Block, Bullets, Figure, Grid, Paragraph, Section
from bedside.report.format import decimal, exact, joined, percent, places

if TYPE_CHECKING:
    from bedside.report.chart.canvas import Canvas

SHOWN = 10
_MOST_RULES = 12

REFERENCE = (
    "Pauker SG, Kassirer JP. The threshold approach to clinical decision making. "
    "N Engl J Med 1980;302:1109-17."
)


class Wording:
    """Of a study that has an open decision."""

    def __init__(self, study: QueryStudy, choice: Choice) -> None:
        self.study, self.choice = study, choice
        self.expected = study.expected_utility or {}
        self.ranked = sorted(self.expected, key=lambda action: -self.expected[action])
        self.best = choice.equally_good[0]
        self.rivals = [action for action in self.ranked if action not in choice.equally_good]
        top = self.expected[self.best]
        gaps = [top - self.expected[action] for action in self.rivals[:1]]
        gaps += [abs(test.net_value or test.value or 0) for test in study.next_tests[:1]]
        # Enough places for the smallest difference on which the advice rests.
        self.digits = max([places(top, 3, 0), *(min(6, places(gap, 2, 0)) for gap in gaps)])

    def number(self, utility: float | None) -> str:
        return decimal(utility, self.digits)

    def action(self, action: str, quote: str = "") -> str:
        """An action that has no meaning alone, such as "yes", is given with its decision."""
        if action in self.expected:
            return assignments({self.choice.name: action}, quote)
        tests = (test.variable for test in self.study.next_tests)
        return test_name(naming.column(next(t for t in tests if test_name(t) == action)))

    def quoted(self, action: str) -> str:
        return self.action(action, '"')

    def verdict(self) -> str:
        choice = self.choice
        if choice.waits_for:
            names = in_words(map(naming.column, choice.waits_for))
            return f'The best choice for "{naming.column(choice.name)}" depends on {names}.'
        if choice.test_first:
            return f"Best choice: {self.action(test_name(choice.test_first))}."
        if len(choice.equally_good) > 1:
            return f"Equally good: {in_words(map(self.action, choice.equally_good))}."
        return f"Best choice: {self.action(self.best)}."

    def reasons(self) -> Iterator[str]:
        choice, tests = self.choice, self.study.next_tests
        start = "Its expected utility is "
        if choice.waits_for:
            maximum = self.number(self.study.maximum_expected_utility)
            yield f"{self.policy()[0]} That gives an expected utility of {maximum}."
            start = f"With nothing more known, {self.quoted(self.best)} is best, at "
        elif choice.test_first:
            yield f"{self._worth(tests[0])}{self._then(tests[0])}"
            start = f"With no test, {self.quoted(self.best)} is best: its expected utility is "
        against = [f"{self.number(self.expected[a])} for {self.quoted(a)}" for a in self.rivals[:2]]
        ending = f", against {in_words(against)}." if against else "."
        yield start + self.number(self.expected[self.best]) + ending
        yield from self.policy()[1:3]
        thresholds = choice.thresholds
        if thresholds and (len(thresholds) == 1 or len(_bands(thresholds[0])) > 1):
            yield self._holds(thresholds[0])
        if not tests or choice.test_first:
            return
        if not tests[0].value:
            yield "No one further finding would change the choice."
        elif tests[0].cost is not None:
            yield f"No single test is worth its cost. The nearest: {self._worth(tests[0])}"
        else:
            yield (
                f'Knowing "{naming.column(tests[0].variable)}" first would add '
                f"{self.number(tests[0].value)}, before any cost or harm.{self._then(tests[0])}"
            )

    def policy(self) -> list[str]:
        matter = {its.decision for its in self.choice.situations if self._matters(its)}
        return [
            _rules(name, rules)
            if name in matter
            else f'"{naming.column(name)}" makes no difference.'
            for name, rules in self.choice.policy.items()
        ]

    def _matters(self, situation: DecisionSituation) -> bool:
        network = self.study.diagram
        return len(situation.best) < network.sizes[network.numbers[situation.decision]]

    def _worth(self, test: NextTest) -> str:
        return (
            f'"{naming.column(test.variable)}" adds {self.number(test.value)} in expected '
            f"utility, and costs {self.number(test.cost)}."
        )

    def _then(self, test: NextTest) -> str:
        clauses = [f" If {results}: {action}." for results, action in self._outcomes(test)]
        return "".join(clauses) if len(clauses) > 1 else ""

    def _outcomes(self, test: NextTest, but: str | None = None) -> Iterator[tuple[str, str]]:
        for action in dict.fromkeys(result.best for result in test.then if result.best != but):
            own = [result for result in test.then if result.best == action]
            states = _either(test.variable, [result.state for result in own])
            chance = percent(sum(result.probability for result in own), 0)
            yield f"{states} ({chance} chance)", self.action(action)

    def _band(self, band: DecisionBand) -> str:
        return self.action(band.best) + f", then {assignments(band.then)}" * bool(band.then)

    def _holds(self, its: Thresholds) -> str:
        subject = f"probability of {assignments({its.variable: its.state})}"
        digits = _digits(its)
        start = f"The {subject} is {percent(its.probability, digits)}."
        if len(_bands(its)) == 1:
            return f"{start} The choice would be the same at any other."
        ranges = (f"{_range(b, digits).capitalize()}: {self._band(b)}." for b in _bands(its))
        return " ".join([start, *ranges])

    def sections(self) -> list[Section]:
        policy: list[Block] = []
        if self.choice.waits_for or len(self.choice.policy) > 1:
            note = (
                "Each rule holds for this patient, if the earlier ones were followed. policy.csv "
                "has each situation, with the lead of its best action."
            )
            policy = [Bullets(self.policy(), numbered=True), Paragraph(note)]
        return [
            Section("The choice", [self._actions()]),
            Section("The policy", policy),
            Section("What each test is worth", list(self._tests())),
            Section("When the advice would change", [*self._thresholds(), *self._switches()]),
        ]

    def _actions(self) -> Grid:
        choice = self.choice
        options = {action: self.expected[action] for action in self.ranked}
        if choice.test_first and not choice.waits_for:
            gain = self.study.next_tests[0].net_value or 0
            options = {test_name(choice.test_first): self.expected[self.best] + gain} | options
        parts = list(choice.parts[self.best]) if 1 < len(choice.parts[self.best]) <= 5 else []
        top = max(options.values())
        rows = [
            [self.action(action), self.number(value), self.number(top - value)]
            + [self.number(choice.parts.get(action, {}).get(part)) for part in parts]
            for action, value in options.items()
        ]
        notes = [
            "Higher is better.",
            "The test's row is net of its cost, with the best action after it."
            * (len(options) > len(self.expected)),
            "Later decisions are made at their best." * (len(choice.policy) > 1),
            "Each row takes one action whatever is found before it." * bool(choice.waits_for),
            "The last columns add up to the expected utility." * bool(parts),
        ]
        columns = ["Choice", "Expected utility", "Behind the best", *map(naming.column, parts)]
        return Grid("The choices, best first", columns, rows, " ".join(filter(None, notes)))

    def _tests(self) -> Iterator[Block]:
        if not (tests := self.study.next_tests):
            return
        priced = tests[0].cost is not None
        rows = [
            [naming.column(test.variable), self._changes(test), self.number(test.value)]
            + ([self.number(test.cost), self.number(test.net_value)] if priced else [])
            for test in tests[:SHOWN]
        ]
        note = (
            "Worth is the gain in expected utility from knowing it before deciding. Each is "
            "weighed alone: a test that is worth nothing here may help as the first of two. "
        )
        note += (
            "Costs must be on the scale of the utilities."
            if priced
            else "--tests limits the list to what can be ordered; --costs adds their harms."
        )
        columns = ["Test", "Changes the action", "Worth", *(["Cost", "Net"] if priced else [])]
        caption = f"The best {len(rows)} of {len(tests)} tests" if len(tests) > SHOWN else ""
        yield Grid(caption or "The tests, best first", columns, rows, note, text_columns=2)

    def _changes(self, test: NextTest) -> str:
        if not test.value:
            return "never"
        if not test.then:
            return "with other findings"
        changes = [f"if {found}: {then}" for found, then in self._outcomes(test, self.best)]
        return "; ".join(changes) or "only a later one"

    def _thresholds(self) -> Iterator[Block]:
        if self.choice.waits_for:
            names = in_words(map(naming.column, self.choice.waits_for))
            yield Paragraph(f"Give {names} to see the thresholds for one patient.")
        if not self.choice.thresholds:
            return
        first = self.choice.thresholds[0]
        yield self._figure(first)
        if first.bands_with_test:
            alone = "; ".join(f"{_range(band)}, {self._band(band)}" for band in first.bands)
            alone = alone if len(first.bands) > 1 else self._band(first.bands[0])
            yield Paragraph(f"If no test can be had: {alone}.")
        rows = [
            [
                "" if number else assignments({its.variable: its.state}),
                _range(band, _digits(its)),
                self._band(band),
                percent(its.probability, _digits(its))
                * (band.low <= min(its.probability, 1 - 1e-9) < band.high),
            ]
            for its in self.choice.thresholds[:SHOWN]
            for number, band in enumerate(_bands(its))
        ]
        note = "The probability is that after the findings, and before any further test."
        weighed = len(first.curves) - len(self.expected)
        if 0 < weighed < len(self.study.next_tests):
            note += f" Of the tests, {weighed} were weighed here."
        columns = ["Probability of", "Range", "Best choice", "This patient"]
        yield Grid("The best choice as one probability moves", columns, rows, note, text_columns=3)

    def _figure(self, its: Thresholds) -> Figure:
        bands = _bands(its)
        subject = assignments({its.variable: its.state})
        leaders = {band.best for band in (*bands, *its.bands)}
        shown = sorted(its.curves, key=lambda name: name not in leaders)[: max(3, len(leaders))]
        labels = {name: drawing.label(self.action(name), 36) for name in shown}
        # Thresholds for a dangerous disease are low, and would crowd into a corner.
        right = min(1.0, max(0.1, 1.6 * bands[-1].low, 1.6 * its.probability))
        right = 1.0 if len(bands) == 1 else float(np.ceil(right * 20) / 20)

        def draw(canvas: "Canvas") -> None:
            axes = canvas.subplot()
            grid = np.linspace(0, 1, len(its.curves[shown[0]]))
            kept = grid <= right + 1e-9
            for index, name in enumerate(shown):
                style = drawing.series_style(index)
                axes.plot(grid[kept], its.curves[name][kept], label=labels[name], **style)
                for band in (band for band in bands if band.best == name):
                    axes.axvspan(band.low, band.high, color=style["color"], alpha=0.1, linewidth=0)
            for band in bands[1:]:
                axes.axvline(band.low, linestyle=":", **drawing.GUIDE)
            # A hopeless choice must not flatten the lines that compete.
            top = np.max([its.curves[name][kept] for name in shown], axis=0)
            if reach := float(np.ptp(top)):
                lowest = max(axes.get_ylim()[0], top.min() - 0.5 * reach)
                axes.set_ylim(lowest, top.max() + 0.08 * reach)
            axes.axvline(its.probability, color=drawing.INK, linewidth=1)
            here = f"this patient, {percent(its.probability)}"
            axes.text(its.probability, None, here, (0, 3), ha="center", size=8)
            xlabel = f"Probability of {drawing.label(subject, 60)}"
            axes.set(xlim=(0, right), xlabel=xlabel, ylabel="Expected utility")
            drawing.as_percent(axes.xaxis)
            canvas.legend(loc="upper right", ncols=3)

        caption = "The highest line is the best choice, and the shading shows where each is."
        return Figure("thresholds", caption, draw, (7.0, 3.8))

    def _switches(self) -> Iterator[Block]:
        switches = self.choice.switches
        if switches is None and not self.choice.waits_for:
            yield Paragraph(f"With over {MOST_UTILITIES} utilities, none was moved.")
        elif switches == ():
            yield Paragraph(
                "No one utility changes the advice, even if moved by their whole range."
            )
        elif switches:
            several = len(self.choice.parts[self.best]) > 1
            rows = [
                [
                    f"{naming.column(its.utility)}: " * several + assignments(its.when),
                    exact(its.value),
                    joined(
                        "above " if its.changes_at > its.value else "below ",
                        decimal(its.changes_at, min(6, places(its.changes_at - its.value, 2, 0))),
                    ),
                    self.action(its.then),
                ]
                for its in switches[:SHOWN]
            ]
            yield Grid(
                "The utilities that are closest to changing the advice",
                ["Utility of", "Now", "If it were", "Then best"],
                rows,
                "Each is moved alone. A value that no patient would give means that the advice "
                "does not hang on that utility.",
            )


def assignments(states: Mapping[str, str], quote: str = "") -> str:
    return in_words(
        f"{quote}{naming.level(name, state)}{quote}"
        if name.lower() in ACTIONS
        else f"{naming.column(name)} = {naming.level(name, state)}"
        for name, state in states.items()
    )


def _bands(thresholds: Thresholds) -> Sequence[DecisionBand]:
    return thresholds.bands_with_test or thresholds.bands


def _either(name: str, states: Sequence[str]) -> str:
    return " or ".join(naming.level(name, state) for state in states)


def _digits(its: Thresholds) -> int:
    """Enough to tell on which side of each threshold the patient is."""
    points = [its.probability, *(band.low for band in _bands(its)[1:])]
    return next((n for n in (1, 2, 3) if len({percent(p, n) for p in points}) == len(points)), 1)


def _range(band: DecisionBand, digits: int = 1) -> str:
    low, high = percent(band.low, digits), percent(band.high, digits)
    if band.low == 0:
        return "any" if band.high == 1 else f"below {high}"
    return f"above {low}" if band.high == 1 else f"from {low} to {high}"


def _rules(decision: str, rules: Sequence[Rule]) -> str:
    start = f'For "{naming.column(decision)}"'
    if not rules or len(rules) > _MOST_RULES:
        many = counted(len(rules), "rule") if rules else "too many rules"
        return f"{start} there are {many} to list: see policy.csv."
    clauses = [
        f"if {' and '.join(f'{naming.column(n)} is {_either(n, s)}' for n, s in rule.when.items())}"
        f', choose "{naming.level(decision, rule.action)}"'
        for rule in rules[:-1]
    ]
    last = f'choose "{naming.level(decision, rules[-1].action)}"'
    return f"{start}: {'; else '.join(clauses)}{'; otherwise ' * bool(clauses)}{last}."


def methods(study: QueryStudy) -> str:
    if study.decision is None:
        return ""
    return (
        "Expected utilities were computed exactly, from the last decision back to the first [2]. "
        "Utilities were added, the findings were taken as known before the first open decision, "
        "and each decision was taken to remember all that earlier ones knew. Thresholds of "
        "probability follow Pauker and Kassirer [3]. The advice is only as good as the utilities, "
        "which should be the patient's own."
    )


def tables(study: QueryStudy) -> dict[str, pl.DataFrame]:
    if study.decision is None or study.expected_utility is None:
        return {}
    choice = study.decision
    actions = [(choice.name, *pair) for pair in study.expected_utility.items()]
    situations = [
        (its.decision, _plain(its.known), its.probability, " or ".join(its.best), its.lead)
        for its in choice.situations
    ]
    bands = [
        (its.variable, its.state, its.probability, tested, band.low, band.high, band.best)
        for its in choice.thresholds
        for tested, own in ((False, its.bands), (True, its.bands_with_test))
        for band in own
    ]
    switches = [
        (its.utility, _plain(its.when), its.value, its.changes_at, its.then)
        for its in choice.switches or ()
    ]
    found = {
        "actions": (actions, "decision action expected_utility"),
        "policy": (situations, "decision known probability best lead"),
        "thresholds": (bands, "variable state probability with_test low high best"),
        "switches": (switches, "utility when value changes_at then"),
    }
    return {
        name: pl.DataFrame(rows, columns.split(), orient="row")  # type: ignore[arg-type]
        for name, (rows, columns) in found.items()
        if rows
    }


def _plain(states: Mapping[str, str]) -> str:
    return ", ".join(f"{name}={state}" for name, state in states.items())
