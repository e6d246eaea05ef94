sluice_library(topics USES connectors net sif tables zone)
