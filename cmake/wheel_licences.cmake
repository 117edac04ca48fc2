# Puts into a wheel the licences of the code that the build has brought along. `license` in
# pyproject.toml names them all, and tests/platforms/check_wheels.py compares the two.
set(licences ${SKBUILD_METADATA_DIR}/licenses/bundled)
set(in_wheel COMPONENT python EXCLUDE_FROM_ALL)

install(DIRECTORY ${GRAMIAN_BUNDLE_DIR}/licences/ DESTINATION ${licences} OPTIONAL ${in_wheel})

file(GLOB nanobind_licence ${nanobind_ROOT}/../../nanobind-*.dist-info/licenses/LICENSE)
if(NOT nanobind_licence)
  message(FATAL_ERROR "The licence of nanobind, which a wheel must hold, is not beside ${nanobind_ROOT}.")
endif()
install(FILES ${nanobind_licence} DESTINATION ${licences}/nanobind ${in_wheel})

# nanobind holds this hash map, whose licence is the comment at the top of its header.
file(READ ${nanobind_ROOT}/../ext/robin_map/include/tsl/robin_map.h header)
string(FIND "${header}" "*/" end)
string(SUBSTRING "${header}" 0 ${end} comment)
file(WRITE ${CMAKE_CURRENT_BINARY_DIR}/robin_map/LICENSE "${comment}")
install(DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/robin_map DESTINATION ${licences} ${in_wheel})

if(CMAKE_CXX_COMPILER_ID STREQUAL GNU)
  install(DIRECTORY ${PROJECT_SOURCE_DIR}/cmake/bundle/gcc DESTINATION ${licences} ${in_wheel})
endif()
if(WIN32)
  install(DIRECTORY ${PROJECT_SOURCE_DIR}/cmake/bundle/mingw-w64 DESTINATION ${licences} ${in_wheel})
endif()
