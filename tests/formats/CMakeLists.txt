find_package(ICU REQUIRED COMPONENTS uc)
pkg_check_modules(highway REQUIRED QUIET IMPORTED_TARGET libhwy)
sluice_test(formats LINKS sluice_formats ICU::uc PkgConfig::highway)
