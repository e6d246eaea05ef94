sluice_library(sif USES zone PACKAGES libcrypto)
