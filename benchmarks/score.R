# Rscript score.R FILE HORIZON prints the best of three times, then AUC, Brier and their errors.
suppressMessages({library(riskRegression); library(prodlim); library(survival)})
arguments <- commandArgs(trailingOnly = TRUE)
rows <- read.csv(arguments[1])
best <- Inf
for (round in 1:3) {
  used <- system.time(
    found <- Score(list(p = rows$risk), Hist(time, status) ~ 1, rows, cause = 1,
                   times = as.numeric(arguments[2]), metrics = c("auc", "brier"),
                   cens.model = "km", null.model = FALSE)
  )
  best <- min(best, used[["user.self"]] + used[["sys.self"]])
}
auc <- found$AUC$score
brier <- found$Brier$score
cat(sprintf("%.17g", c(best, auc$AUC, auc$se, brier$Brier, brier$se)))
