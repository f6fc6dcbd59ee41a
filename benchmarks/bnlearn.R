# Rscript bnlearn.R JOB FILE [ALPHA] prints JSON. Reading the file is never timed.
suppressMessages(library(bnlearn))
arguments <- commandArgs(trailingOnly = TRUE)
job <- arguments[1]
alpha <- as.numeric(arguments[3])

if (job == "wide") {
  # Single-precision numbers, column after column; the first column is the target.
  values <- readBin(arguments[2], "double", file.size(arguments[2]) / 4, size = 4)
  data <- as.data.frame(matrix(values, nrow = as.integer(arguments[4])))
  rm(values)
} else {
  data <- read.csv(arguments[2], colClasses = "factor")
}
each <- function(work) lapply(names(data), function(node) match(work(node), names(data)) - 1)
neighbours <- function(node) learn.nbr(data, node, method = "si.hiton.pc", alpha = alpha)

times <- system.time(answer <- switch(job,
  tabu = {
    network <- tabu(data)
    each(function(node) parents(network, node))
  },
  iamb = each(function(node) learn.mb(data, node, method = "iamb", alpha = alpha)),
  hiton = each(neighbours),
  wide = list(match(neighbours("V1"), names(data)) - 1)
))
seconds <- times[["user.self"]] + times[["sys.self"]]
cat(jsonlite::toJSON(list(seconds = seconds, sets = answer)))
