# Finds the libraries that gramian needs. GRAMIAN_BUNDLE says which of them are instead downloaded,
# built and linked statically.
set(GRAMIAN_BUNDLE NONE CACHE STRING "The libraries to download and build: NONE, MISSING or ALL")
set(GRAMIAN_BUNDLE_DIR ${PROJECT_BINARY_DIR}/bundled CACHE PATH "Where they are built and kept")
if(NOT GRAMIAN_BUNDLE MATCHES "^(NONE|MISSING|ALL)$")
  message(FATAL_ERROR "GRAMIAN_BUNDLE must be NONE, MISSING or ALL, not '${GRAMIAN_BUNDLE}'.")
endif()

find_package(Threads REQUIRED)
if(NOT WIN32)
  # glibc has iconv within it. On macOS and in a conda environment, it is a library of its own.
  find_package(Iconv REQUIRED)
  if(NOT Iconv_IS_BUILT_IN)
    set(iconv_library ${Iconv_LIBRARIES})
  endif()
endif()

# Each library has its Debian package, and some have an oldest version.
set(libraries hwy TBB fmt Eigen3 LibArchive ZLIB utf8proc nlohmann_json protozero)
set(debian_packages libhwy-dev libtbb-dev libfmt-dev libeigen3-dev libarchive-dev zlib1g-dev
  libutf8proc-dev nlohmann-json3-dev libprotozero-dev)
if(GRAMIAN_BUILD_PROGRAM)
  list(APPEND libraries CLI11)
  list(APPEND debian_packages libcli11-dev)
endif()
if(GRAMIAN_HAS_LIBCXX)
  list(APPEND libraries FastFloat)
  list(APPEND debian_packages libfast-float-dev)
endif()
if(GRAMIAN_BUILD_TESTS)
  list(APPEND libraries GTest rapidcheck)
  list(APPEND debian_packages libgmock-dev librapidcheck-dev)
endif()
set(oldest_hwy 1.0.3)
set(oldest_TBB 2021)
set(oldest_fmt 9)
set(oldest_Eigen3 3.4)
set(oldest_nlohmann_json 3.9)
set(oldest_CLI11 2.1)
set(oldest_FastFloat 8)

# Not REQUIRED, so that one message can name everything that is missing, and how to get it.
macro(gramian_find_libraries)
  set(missing_libraries "")
  set(missing_packages "")
  foreach(library package IN ZIP_LISTS libraries debian_packages)
    if(library STREQUAL utf8proc)
      find_path(UTF8PROC_INCLUDE_DIR utf8proc.h)
      find_library(UTF8PROC_LIBRARY utf8proc)
      if(UTF8PROC_INCLUDE_DIR)
        set(utf8proc_FOUND ${UTF8PROC_LIBRARY})
      endif()
    elseif(library STREQUAL protozero)
      find_path(PROTOZERO_INCLUDE_DIR protozero/pbf_writer.hpp)
      set(protozero_FOUND ${PROTOZERO_INCLUDE_DIR})
    else()
      find_package(${library} ${oldest_${library}} QUIET)
    endif()
    if(NOT ${library}_FOUND)
      list(APPEND missing_libraries ${library})
      list(APPEND missing_packages ${package})
    endif()
  endforeach()
endmacro()

function(gramian_build_bundle)
  list(JOIN ARGN " " names)
  # Not message(), which the Makefile's log level would hide.
  execute_process(COMMAND ${CMAKE_COMMAND} -E echo
    "Building from source, which takes a few minutes the first time: ${names}")
  # The libraries are compiled with gramian's own tools and flags.
  set(tools "")
  foreach(name TOOLCHAIN_FILE C_COMPILER CXX_COMPILER C_FLAGS CXX_FLAGS EXE_LINKER_FLAGS MAKE_PROGRAM
      OSX_ARCHITECTURES OSX_DEPLOYMENT_TARGET OSX_SYSROOT)
    if(CMAKE_${name})
      string(APPEND tools "set(CMAKE_${name} [[${CMAKE_${name}}]] CACHE STRING \"\")\n")
    endif()
  endforeach()
  set(work ${GRAMIAN_BUNDLE_DIR}/work)
  file(WRITE ${work}/tools.cmake "${tools}")
  if(GRAMIAN_MIRRORS)
    file(APPEND ${work}/tools.cmake "set(GRAMIAN_MIRRORS [[${GRAMIAN_MIRRORS}]] CACHE STRING \"\" FORCE)\n")
  endif()
  execute_process(OUTPUT_QUIET COMMAND_ERROR_IS_FATAL ANY
    COMMAND ${CMAKE_COMMAND} -S ${PROJECT_SOURCE_DIR}/cmake/bundle -B ${work} -G ${CMAKE_GENERATOR}
      -C ${work}/tools.cmake -DTOOLS=${work}/tools.cmake "-DLIBRARIES=${ARGN}"
      -DCMAKE_INSTALL_PREFIX=${GRAMIAN_BUNDLE_DIR})
  execute_process(COMMAND ${CMAKE_COMMAND} --build ${work}
    RESULT_VARIABLE failed OUTPUT_VARIABLE log ERROR_VARIABLE log)
  if(failed)
    message(FATAL_ERROR "A library could not be downloaded or built. "
      "docs/reference/building.md names the packages that can take its place.\n${log}")
  endif()
endfunction()

if(NOT GRAMIAN_BUNDLE STREQUAL NONE)
  list(PREPEND CMAKE_PREFIX_PATH ${GRAMIAN_BUNDLE_DIR})
  if(CMAKE_CROSSCOMPILING)
    list(PREPEND CMAKE_FIND_ROOT_PATH ${GRAMIAN_BUNDLE_DIR})
  endif()
endif()
if(GRAMIAN_BUNDLE STREQUAL ALL)
  gramian_build_bundle(${libraries})
endif()
gramian_find_libraries()
if(missing_libraries AND GRAMIAN_BUNDLE STREQUAL MISSING)
  gramian_build_bundle(${missing_libraries})
  gramian_find_libraries()
endif()
if(missing_libraries)
  list(JOIN missing_libraries " " missing_libraries)
  list(JOIN missing_packages " " missing_packages)
  message(FATAL_ERROR "gramian needs libraries that are missing or too old: ${missing_libraries}\n"
    "On Debian 12, Ubuntu 24.04 and later:\n"
    "  sudo apt-get install ${missing_packages}\n"
    "Elsewhere, run `make conda`, or let CMake download them with -DGRAMIAN_BUNDLE=MISSING.")
endif()

# A static libarchive does not bring the libraries that it calls.
cmake_path(IS_PREFIX GRAMIAN_BUNDLE_DIR ${LibArchive_LIBRARY} NORMALIZE is_bundled)
if(is_bundled)
  set(decompressors ${GRAMIAN_BUNDLE_DIR}/lib/libbz2.a ${GRAMIAN_BUNDLE_DIR}/lib/liblzma.a)
endif()
