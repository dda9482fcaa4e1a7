# irace at its defaults, on a target that answers over standard input and output.
# Arguments: parameters file, budget, "runs" or "seconds", cutoff, seed, configurations file or "".
library(irace)
arguments <- commandArgs(trailingOnly = TRUE)
budget <- as.numeric(arguments[2])
timed <- arguments[3] == "seconds"
answers <- file("stdin", "r")

words <- function(configuration) {
  values <- unlist(lapply(configuration, as.character))
  values <- values[!is.na(values)]
  paste0(names(values), "=", values, collapse = " ")
}

run <- function(experiment, scenario) {
  cat("RUN", experiment$instance, experiment$seed, words(experiment$configuration), "\n")
  flush(stdout())
  cost <- as.numeric(readLines(answers, 1))
  if (!timed) return(list(cost = cost))
  time <- min(cost, experiment$bound)
  list(cost = time, time = time)
}

scenario <- list(
  parameters = readParameters(arguments[1]), targetRunner = run, instances = 0:99,
  seed = as.integer(arguments[5]), logFile = "", quiet = TRUE, configurationsFile = arguments[6]
)
limits <- list(maxExperiments = budget)
if (timed) {
  limits <- list(maxTime = budget, capping = TRUE, boundMax = as.numeric(arguments[4]),
                 boundPar = 10, boundDigits = 2)
}
elites <- irace(c(scenario, limits))
cat("BEST", words(removeConfigurationsMetaData(elites)[1, ]), "\n")
