sluice_library(diff USES record store PACKAGES libzstd)
