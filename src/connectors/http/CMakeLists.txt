sluice_library(http USES connectors net tables)
