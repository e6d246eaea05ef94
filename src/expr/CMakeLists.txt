sluice_library(expr USES record)
