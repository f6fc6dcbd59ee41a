"""What was done, and what it takes to read an arc as a cause."""

from collections.abc import Callable, Iterator

from bedside.commands.discover.study import DiscoveryStudy
from bedside.errors import counted, in_words, listing
from bedside.networks.structure import IMPUTATION_ROUNDS, LOCAL_METHODS
from bedside.report.document import Block, Bullets, Paragraph

METHODS = {
    "tabu": ("hill climbing with a tabu list", "koller"),
    "k2": ("K2, with the variables in the order of their tiers and columns", "cooper"),
    "sparse-candidate": ("the Sparse Candidate algorithm", "candidate"),
    "mmhc": ("max-min hill climbing", "mmhc"),
    "pc-stable": ("the PC-stable algorithm", "colombo"),
    "hiton": ("HITON", "hiton"),
    "mmpc": ("MMPC, with HITON's search for spouses", "mmhc"),
    "iamb": ("IAMB", "iamb"),
}

_REFERENCES = {
    "koller": "Koller D, Friedman N. Probabilistic Graphical Models. MIT Press; 2009.",
    "cooper": "Cooper GF, Herskovits E. A Bayesian method for the induction of probabilistic "
    "networks from data. Mach Learn 1992;9:309-347.",
    "candidate": "Friedman N, Nachman I, Pe'er D. Learning Bayesian network structure from massive "
    "datasets: the Sparse Candidate algorithm. UAI 1999.",
    "mmhc": "Tsamardinos I, Brown LE, Aliferis CF. The max-min hill-climbing Bayesian network "
    "structure learning algorithm. Mach Learn 2006;65:31-78.",
    "colombo": "Colombo D, Maathuis MH. Order-independent constraint-based causal structure "
    "learning. J Mach Learn Res 2014;15:3921-3962.",
    "hiton": "Aliferis CF, Statnikov A, Tsamardinos I, Mani S, Koutsoukos XD. Local causal and "
    "Markov blanket induction for causal discovery and feature selection for classification, "
    "part I. J Mach Learn Res 2010;11:171-234.",
    "iamb": "Tsamardinos I, Aliferis CF, Statnikov A. Algorithms for large scale Markov blanket "
    "discovery. FLAIRS 2003.",
    "meek": "Meek C. Causal inference and causal explanation with background knowledge. UAI 1995.",
    "bootstrap": "Friedman N, Goldszmidt M, Wyner A. Data analysis with Bayesian networks: a "
    "bootstrap approach. UAI 1999.",
}

CAUSES: list[Block] = [
    Paragraph(
        "An arc says that two variables stay associated whatever else in the table is held "
        "fixed. It is a cause only if all of these hold, and the data cannot show that they do:"
    ),
    Bullets(
        [
            "No common cause of two variables is missing from the table.",
            "Whether a row is in the table, or a value is missing, does not depend on what is "
            "being studied.",
            "The rows are independent and come from one population under one regime: no repeated "
            "patients, and no pooled sites or experiments unless a column tells them apart.",
            "There is no feedback loop, no variable is computed from others, and no two effects "
            "cancel.",
            "The variables are measured with little error, and there are rows enough to see "
            "weak effects. A missing arc is not evidence of no effect.",
        ]
    ),
]


def methods(study: DiscoveryStudy) -> list[Block]:
    cited: list[str] = []

    def cite(key: str) -> str:
        cited.append(_REFERENCES[key])
        return f"[{len(cited)}]"

    text = " ".join([*_treatment(study), *_learning(study, cite)])
    return [Paragraph(text), Bullets(cited, numbered=True)]


def _treatment(study: DiscoveryStudy) -> Iterator[str]:
    treatment = study.treatment
    yield (
        f"The data were {counted(study.n, 'row')} of {counted(study.columns, 'variable')}, "
        + {
            "discrete": "all taken as unordered categories.",
            "continuous": "taken as jointly normal, so that only monotone relations can be seen.",
            "mixed": "taken as jointly normal with categories as indicator terms, so that "
            "interactions and relations that are not monotone cannot be seen.",
        }[treatment.kind]
    )
    if treatment.binned:
        cuts = [
            f"{listing([name])} at {in_words(f'{cut:.15g}' for cut in treatment.cuts[name])}"
            for name in treatment.binned[:30]
        ]
        yield (
            "Amounts were cut at round numbers near their quantiles, a value on a cut going to "
            f"the group above: {'; '.join(cuts)}{'; and more' * (len(treatment.binned) > 30)}."
        )
    if treatment.ranked:
        yield f"Normal scores of the ranks replaced the values of {listing(treatment.ranked, 12)}."
    if treatment.missing_cells:
        ways = [
            "each test used the rows that were complete for it" * _tests(study),
            f"for scoring they were drawn from the network, in {IMPUTATION_ROUNDS} rounds of "
            "stochastic structural EM" * bool(study.score),
        ]
        yield (
            f"There were {counted(treatment.missing_cells, 'missing value')}, assumed to be "
            f"missing at random: {in_words(filter(None, ways))}."
        )


def _tests(study: DiscoveryStudy) -> bool:
    return study.method in (*LOCAL_METHODS, "mmhc", "pc-stable")


def _learning(study: DiscoveryStudy, cite: Callable[[str], str]) -> Iterator[str]:
    plan, (name, paper) = study.plan, METHODS[study.method]
    subject = "The Markov blanket" if study.arcs is None else "The network"
    yield f"{subject} was learnt by {name} {cite(paper)}."
    if _tests(study):
        test = {
            "discrete": "G² with adjusted degrees of freedom",
            "continuous": "Fisher's z",
            "mixed": "Fisher's z, or Wilks's lambda for categories of several levels,",
        }[study.treatment.kind]
        yield (
            f"Independence was tested by {test} at α = {plan.testing.alpha:g}, searching "
            f"separating sets of up to {counted(plan.testing.max_conditioning, 'variable')}."
        )
        if plan.testing.screen and study.method != "pc-stable":
            yield f"Candidates were screened at a false discovery rate of {plan.testing.screen:g}."
    if study.score:
        per_arc = plan.scoring.score.penalties(study.n, study.columns)[1]
        score = {
            "sparse-aic": f"the log likelihood less 1 for each parameter and {per_arc:.2f} for "
            "each arc (AIC with a prior against arcs)",
            "bic": "BIC",
            "bdeu": f"BDeu with an equivalent sample size of {plan.scoring.score.prior_size:g}",
            "k2": "the K2 metric",
        }[study.score]
        restarts = (
            "" if study.method == "k2" else f" and {counted(plan.scoring.restarts, 'restart')}"
        )
        yield f"The score was {score}, with at most {plan.scoring.max_parents} parents{restarts}."
    known = plan.knowledge
    if known.required or known.forbidden or known.tiers:
        yield (
            f"Prior knowledge gave {counted(len(known.required), 'required arc')}, "
            f"{counted(len(known.forbidden), 'forbidden arc')} and "
            f"{counted(len(set(known.tiers.values())), 'tier')} in time."
        )
    if study.arcs is not None:
        yield (
            "An arc was directed only if it points the same way in every graph with the same "
            f"independences that respects any prior knowledge {cite('meek')}."
        )
    if study.network:
        yield (
            "Probabilities are posterior means under a BDeu prior with an equivalent sample size "
            f"of {plan.scoring.score.prior_size:g}."
        )
    if study.bootstrap:
        yield (
            f"Confidence is the share of {study.bootstrap:,} bootstrap samples in which the whole "
            f"search found a feature again {cite('bootstrap')}; it measures stability, and is not "
            "the probability that the feature is true. Each sample kept its distinct rows only, "
            "about 63% of all, because repeated rows make chance associations look real."
        )
