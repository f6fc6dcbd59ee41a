# Rscript mice.R FILE M: the seconds to impute, to fit and to pool, with mice's defaults.
arguments <- commandArgs(trailingOnly = TRUE)
rows <- read.csv(arguments[1], stringsAsFactors = TRUE, na.strings = "")
suppressMessages(library(mice))
model <- reformulate(setdiff(names(rows), "y"), "y")
pooled <- function(rows, m) {
  completions <- complete(mice(rows, m = m, printFlag = FALSE, seed = 1), "all")
  pool(lapply(completions, function(each) glm(model, binomial, each)))
}
invisible(suppressWarnings(pooled(head(rows[sample(nrow(rows)), ], 300), 2)))
spent <- system.time(pooled(rows, as.integer(arguments[2])))
cat(spent[["user.self"]] + spent[["sys.self"]])
