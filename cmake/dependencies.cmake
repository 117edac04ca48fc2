# Not REQUIRED, so that one message can name everything that is missing, and how to get it.
find_package(hwy QUIET)
find_package(TBB QUIET)
find_package(fmt QUIET)
find_package(Eigen3 QUIET NO_MODULE)
find_package(LibArchive QUIET)
find_package(ZLIB QUIET)
find_package(Threads REQUIRED)
find_package(ICU QUIET COMPONENTS uc)
find_library(CSV_LIBRARY csv)
set(CSV_FOUND ${CSV_LIBRARY})
find_package(CLI11 QUIET)
find_package(nlohmann_json QUIET)

set(libraries hwy TBB fmt Eigen3 LibArchive ZLIB ICU CSV CLI11 nlohmann_json)
set(debian_packages libhwy-dev libtbb-dev libfmt-dev libeigen3-dev libarchive-dev zlib1g-dev
  libicu-dev libcsv-dev libcli11-dev nlohmann-json3-dev)
set(missing_libraries "")
set(missing_packages "")
foreach(library package IN ZIP_LISTS libraries debian_packages)
  if(NOT ${library}_FOUND)
    string(APPEND missing_libraries " ${library}")
    string(APPEND missing_packages " ${package}")
  endif()
endforeach()
if(missing_libraries)
  message(FATAL_ERROR "gramian needs libraries that were not found:${missing_libraries}\n"
    "On Debian and Ubuntu:\n"
    "  sudo apt-get install${missing_packages}\n"
    "For other systems, see docs/building.md.")
endif()
