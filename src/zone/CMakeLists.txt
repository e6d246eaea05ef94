sluice_library(zone USES expr formats net store)
