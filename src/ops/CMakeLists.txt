sluice_library(ops USES formats run)
