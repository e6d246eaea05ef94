sluice_library(run USES job)
