# Runs irace in each folder, and writes its experiments or its error there.
library(irace)
for (folder in commandArgs(trailingOnly = TRUE)) {
  setwd(folder)
  tryCatch({
    scenario <- readScenario("scenario.txt")
    scenario$logFile <- file.path(folder, "irace.Rdata")
    capture.output(irace(scenario))
    log <- read_logfile(scenario$logFile)
    runs <- as.data.frame(log$state$experiment_log)
    drawn <- as.data.frame(log$state$instances_log)[runs$instance, ]
    runs$recorded <- log$experiments[cbind(runs$instance, runs$configuration)]
    write.csv(cbind(runs, drawn), file.path(folder, "runs.csv"), row.names = FALSE)
    write.csv(log$allConfigurations, file.path(folder, "configurations.csv"), row.names = FALSE)
  }, error = function(error) writeLines(conditionMessage(error), file.path(folder, "error")))
}
