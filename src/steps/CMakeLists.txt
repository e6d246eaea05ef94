sluice_library(steps USES config expr)
