find_package(fmt REQUIRED)
find_package(spdlog REQUIRED)
sluice_library(base PACKAGES icu-uc LINKS spdlog::spdlog cctz ${CMAKE_DL_LIBS})
target_link_libraries(sluice_base PUBLIC fmt::fmt Threads::Threads)
