from sklearn.utils.estimator_checks import parametrize_with_checks

from bedside import learners
from bedside.learners import booster

# Smaller searches, since each check fits several times.
ESTIMATORS = [
    learners.AdaptiveCalibration(),
    learners.AdaptiveCalibration(literal=True),
    learners.AutoRisk(),
    learners.BaggedSVM(),
    learners.BiasedSVM(),
    learners.Boosting(depths=(2,), learning_rate=1.0),
    learners.DoublyPenalisedSVM(ratios=(1.0,)),
    learners.FirthLogistic(),
    learners.Forest(trees=3),
    learners.KernelSVM(kernels=("rbf",)),
    learners.LassoLogistic(penalties=(1.0, 0.1)),
    learners.LinearSVM(),
    learners.Logistic(),
    learners.NearestNeighbours(),
    learners.NeuralNetwork(units=4),
    learners.RidgeLogistic(folds=2),
    learners.SplineLogistic(penalties=(1.0,)),
    learners.StructuredBiasedSVM(),
    learners.Tree(),
    learners.UnlabelledLogistic(),
]


@parametrize_with_checks(ESTIMATORS)
def test_scikit_learn_conventions(estimator, check, monkeypatch):
    monkeypatch.setattr(booster, "_MOST_ROUNDS", 8)
    check(estimator)
