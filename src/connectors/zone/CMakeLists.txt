sluice_library(topics USES connectors net tables zone)
