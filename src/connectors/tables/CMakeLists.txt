sluice_library(tables USES connectors expr sql PACKAGES simdjson)
