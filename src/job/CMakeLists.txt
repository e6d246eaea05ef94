sluice_library(job USES command diff expr files formats http ldap queue safeguard smtp steps tables topics LINKS cctz)
