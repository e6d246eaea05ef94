sluice_library(sftp USES remote)
