sluice_library(ldap USES connectors expr formats net PACKAGES icu-uc)
