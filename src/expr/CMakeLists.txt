sluice_library(expr USES record PACKAGES sqlite3 re2 icu-uc libcrypto LINKS cctz)
