sluice_library(config USES base PACKAGES tomlplusplus)
