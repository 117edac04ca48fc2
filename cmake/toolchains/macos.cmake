# Cross-compiles for macOS on arm64, with the commands that scripts/check-macos puts on the PATH.
set(CMAKE_SYSTEM_NAME Darwin)
set(CMAKE_SYSTEM_VERSION 23)
set(CMAKE_SYSTEM_PROCESSOR arm64)
set(CMAKE_C_COMPILER macos-cc)
set(CMAKE_CXX_COMPILER macos-c++)
find_program(CMAKE_AR macos-ar)
find_program(CMAKE_RANLIB macos-ranlib)
# CMake insists on this tool, though nothing is installed with it.
find_program(CMAKE_INSTALL_NAME_TOOL false)
set(CMAKE_DISABLE_PRECOMPILE_HEADERS ON)
include(${CMAKE_CURRENT_LIST_DIR}/no_host_libraries.cmake)
