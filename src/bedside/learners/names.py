"""The models and selectors by name. Reading these tables imports none of them."""

from bedside.fitted.method import Method
from bedside.learners.survival.names import HAZARD_LEARNERS

LEARNERS = {
    "auto": Method(
        "learners.auto.AutoRisk",
        "the mean of ridge logistic regression, the same on splines, and shallow gradient boosting",
    ),
    "logistic": Method("learners.logistic.Logistic", "logistic regression"),
    "firth": Method(
        "learners.logistic.FirthLogistic", "Firth's logistic regression with a corrected intercept"
    ),
    "ridge": Method("learners.penalised.RidgeLogistic", "ridge logistic regression"),
    "lasso": Method("learners.penalised.LassoLogistic", "lasso logistic regression"),
    "splines": Method(
        "learners.penalised.SplineLogistic", "ridge logistic regression on restricted cubic splines"
    ),
    "boosting": Method("learners.boosting.Boosting", "gradient boosting"),
    "dp-svm": Method(
        "learners.dp_svm.DoublyPenalisedSVM",
        "a doubly penalised support vector machine with cross-fitted Platt scaling",
    ),
    "ac-lr": Method(
        "learners.adaptive.AdaptiveCalibration",
        "ridge logistic regression with guarded adaptive calibration",
    ),
    "ac-lr-literal": Method(
        "learners.adaptive.AdaptiveCalibration",
        "logistic regression with adaptive calibration",
        {"literal": True},
    ),
    "tree": Method("learners.trees.Tree", "a calibrated decision tree"),
    "forest": Method("learners.trees.Forest", "a calibrated random forest"),
    "svm": Method(
        "learners.svm.KernelSVM",
        "a calibrated support vector machine with the best of a linear, polynomial and RBF kernel",
    ),
    "svm-linear": Method("learners.svm.LinearSVM", "a calibrated linear support vector machine"),
    "svm-poly": Method(
        "learners.svm.KernelSVM",
        "a calibrated support vector machine with a polynomial kernel",
        {"kernels": ("poly",)},
    ),
    "svm-rbf": Method(
        "learners.svm.KernelSVM",
        "a calibrated support vector machine with an RBF kernel",
        {"kernels": ("rbf",)},
    ),
    "mlp": Method(
        "learners.mlp.NeuralNetwork", "a calibrated neural network with one hidden layer"
    ),
    "knn": Method("learners.knn.NearestNeighbours", "a calibrated vote of the nearest neighbours"),
    "naive-bayes": Method(
        "learners.bayes.BayesClassifier",
        "calibrated naive Bayes",
        {"structure": "naive"},
        raw=True,
    ),
    "tan": Method(
        "learners.bayes.BayesClassifier",
        "calibrated tree-augmented naive Bayes",
        {"structure": "tan"},
        raw=True,
    ),
    "tan-multinet": Method(
        "learners.bayes.BayesClassifier",
        "a calibrated Bayes classifier with a tree for each class",
        {"structure": "multinet"},
        raw=True,
    ),
    "ban": Method(
        "learners.bayes.BayesClassifier",
        "calibrated naive Bayes augmented with a Bayesian network",
        {"structure": "ban"},
        raw=True,
    ),
}

# What a form offers: these, and the regressions that only one kind of outcome has.
OFFERED_LEARNERS = LEARNERS | {
    "linear": Method("learners.continuous.linear.LeastSquares", "linear regression, of an amount"),
    "ordinal": Method(
        "learners.ordinal.proportional_odds.ProportionalOdds", "proportional odds regression"
    ),
    **{name: HAZARD_LEARNERS[name] for name in ("cox", "fine-gray")},
}

_BIASED = "learners.unlabelled.BiasedSVM", "a biased support vector machine"
_STRUCTURED = (
    "learners.unlabelled.StructuredBiasedSVM",
    "a structured biased support vector machine",
)
_LOGISTIC = Method(
    "learners.unlabelled.UnlabelledLogistic",
    "class-balanced ridge logistic regression of confirmed against unlabelled rows",
)


def _with_terms(path: str, description: str, terms: str) -> Method:
    added = {"poly2": "squared terms", "xor": "the XOR of each pair of binary terms"}[terms]
    return Method(path, f"{description} with {added}", {"terms": terms})


UNLABELLED_LEARNERS = {
    "auto": _LOGISTIC,
    "logistic": _LOGISTIC,
    "bsvm": Method(*_BIASED),
    "bsvm-poly2": _with_terms(*_BIASED, "poly2"),
    "bsvm-xor": _with_terms(*_BIASED, "xor"),
    "sb-svm": Method(*_STRUCTURED),
    "sb-svm-poly2": _with_terms(*_STRUCTURED, "poly2"),
    "sb-svm-xor": _with_terms(*_STRUCTURED, "xor"),
    "bagging": Method(
        "learners.unlabelled.BaggedSVM",
        "bagged linear support vector machines of confirmed against unlabelled rows",
    ),
}

SELECTORS = {
    "t-test": Method("preparation.filters.TTestSelector", "the t-test"),
    "mutual-information": Method(
        "preparation.filters.MutualInformationSelector", "mutual information"
    ),
    "lasso": Method("preparation.wrappers.LassoSelector", "the lasso"),
    "svm-rfe": Method(
        "preparation.wrappers.RecursiveSVMSelector", "recursive elimination with a linear SVM"
    ),
    "markov-blanket": Method(
        "preparation.blanket.MarkovBlanketSelector", "the outcome's Markov blanket", raw=True
    ),
    "genetic": Method("preparation.wrappers.GeneticSelector", "a genetic algorithm"),
}
