sluice_library(formats USES config record PACKAGES icu-uc libhwy simdjson zlib)
