sluice_library(files USES connectors expr formats store PACKAGES libcrypto)
