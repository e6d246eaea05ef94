sluice_library(job USES command diff expr files formats http queue safeguard smtp steps tables topics LINKS cctz)
