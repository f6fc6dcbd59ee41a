# Arguments: a CSV file of weekly counts, the first week to test, a file for the results, and
# optionally R code for a list of other settings. Prints the method's processor seconds.
suppressMessages(library(surveillance))
arguments <- commandArgs(TRUE)
counts <- as.matrix(read.csv(arguments[1]))
control <- list(
  range = as.integer(arguments[2]):nrow(counts), b = 5, w = 3, noPeriods = 10,
  pastWeeksNotIncluded = 26, reweight = TRUE, weightsThreshold = 2.58, trend = TRUE,
  pThresholdTrend = 1, thresholdMethod = "nbPlugin", alpha = 0.05, limit54 = c(5, 4),
  glmWarnings = FALSE
)
if (length(arguments) > 3) control <- modifyList(control, eval(parse(text = arguments[4])))
series <- sts(counts, frequency = 52)
time <- system.time(result <- suppressWarnings(farringtonFlexible(series, control)))
write.csv(
  data.frame(upper = c(upperbound(result)), alarm = as.integer(c(alarms(result)))),
  arguments[3], row.names = FALSE, na = ""
)
cat(time[["user.self"]] + time[["sys.self"]])
