sluice_library(remote USES files net)
