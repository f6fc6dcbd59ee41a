"""The models of a time to an event, by name. Reading this table imports none of them."""

from bedside.fitted.method import Method

HAZARD_LEARNERS = {
    "auto": Method(
        "learners.survival.auto.AutoHazards",
        "the mean of ridge Cox regression on splines of normal scores, and shallow boosting",
    ),
    "cox": Method("learners.survival.cox.Cox", "Cox regression"),
    "fine-gray": Method("learners.survival.cox.FineGray", "Fine-Gray regression"),
    "ridge": Method("learners.survival.penalised.RidgeCox", "ridge Cox regression"),
    "lasso": Method("learners.survival.penalised.LassoCox", "lasso Cox regression"),
    "splines": Method(
        "learners.survival.penalised.SplineCox", "ridge Cox regression on restricted cubic splines"
    ),
    "boosting": Method(
        "learners.survival.boosting.BoostedHazards", "gradient boosting of proportional hazards"
    ),
}
