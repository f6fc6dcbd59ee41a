# Adds pmsampsize's answer to each row of the CSV file that is named.
library(pmsampsize)
path <- commandArgs(TRUE)[1]
plans <- read.csv(path)
plans$peer <- vapply(seq_len(nrow(plans)), function(i) with(plans[i, ], switch(kind,
  binary = pmsampsize("b", csrsquared = r2, parameters = parameters, prevalence = prevalence),
  `time-to-event` = pmsampsize("s", csrsquared = r2, parameters = parameters, rate = rate,
                               timepoint = horizon, meanfup = follow_up),
  continuous = pmsampsize("c", rsquared = r2, parameters = parameters, intercept = mean, sd = sd)
)$sample_size), numeric(1))
write.csv(plans, path, row.names = FALSE, na = "")
