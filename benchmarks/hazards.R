# Rscript hazards.R coxph|crr FILE: the seconds that the fit took, and then its coefficients.
arguments <- commandArgs(trailingOnly = TRUE)
rows <- as.matrix(read.csv(arguments[2], colClasses = "numeric"))
time <- rows[, 1]
status <- rows[, 2]
X <- rows[, -(1:2)]
suppressMessages(library(survival))
fit <- switch(arguments[1],
  coxph = function() coef(coxph(Surv(time, status) ~ X)),
  crr = function() cmprsk::crr(time, status, X)$coef
)
best <- Inf
for (round in seq_len(if (arguments[1] == "coxph") 3 else 1)) {
  spent <- system.time(coefficients <- fit())
  best <- min(best, spent[["user.self"]] + spent[["sys.self"]])
}
cat(sprintf("%.17g", c(best, coefficients)), sep = "\n")
