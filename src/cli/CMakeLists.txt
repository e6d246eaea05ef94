find_package(Boost REQUIRED COMPONENTS program_options)
sluice_library(cli USES api ops worker LINKS Boost::program_options ALONE command_line.cpp)
set_source_files_properties(command_line.cpp PROPERTIES COMPILE_DEFINITIONS SLUICE_VERSION="${PROJECT_VERSION}")

add_executable(sluice main.cpp)
# The loader searches libraries in this order. Putting first those that most symbols are in saves a tenth of the start.
target_link_libraries(sluice PRIVATE crypto stdc++ sqlite3 c mysqlcppconn sluice_cli)
set_target_properties(sluice PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
target_link_options(sluice PRIVATE LINKER:-z,relro,-z,now)
if(MOLD)
  # Or it may return while a child still has the program open, and the next command could not start it.
  target_link_options(sluice PRIVATE LINKER:--no-fork)
endif()
add_custom_command(TARGET sluice POST_BUILD BYPRODUCTS ${PROJECT_BINARY_DIR}/sluice.1
  COMMAND sluice manual > ${PROJECT_BINARY_DIR}/sluice.1)
