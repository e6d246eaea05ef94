pkg_check_modules(fuzz_packages REQUIRED QUIET IMPORTED_TARGET libarchive)
set(links sluice_job sluice_sif PkgConfig::fuzz_packages)

# scripts/fuzz builds the targets for libFuzzer. Any other build tries each on a few inputs, so that none can rot.
if(SLUICE_SANITIZE MATCHES fuzzer)
  sluice_bundle(sources ${PROJECT_SOURCE_DIR}/tests ALONE seeds_test.cpp)
  list(REMOVE_ITEM sources seeds_test.cpp)
  add_executable(fuzzer main.cpp ${sources})
  target_link_libraries(fuzzer PRIVATE ${links} test_support)
  target_link_options(fuzzer PRIVATE -fsanitize=fuzzer)
else()
  sluice_test(fuzz LINKS ${links} LABELS program)
endif()
