sluice_library(ftp USES remote)
