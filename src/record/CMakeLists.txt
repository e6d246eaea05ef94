sluice_library(record USES base LINKS cctz)
