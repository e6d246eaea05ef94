sluice_library(job USES diff expr files safeguard steps tables)
