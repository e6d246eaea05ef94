sluice_library(job USES command diff expr files formats ftp http ldap queue safeguard sftp smtp steps tables topics LINKS cctz)
