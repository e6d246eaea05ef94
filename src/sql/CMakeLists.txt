sluice_library(sql USES base PACKAGES sqlite3 LINKS mysqlcppconn ${CMAKE_DL_LIBS})

# libpq is loaded on first use, so only its headers are needed.
pkg_check_modules(libpq REQUIRED QUIET libpq)
target_include_directories(sluice_sql SYSTEM PRIVATE ${libpq_INCLUDE_DIRS})
