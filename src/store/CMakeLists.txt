sluice_library(store USES base sql)
