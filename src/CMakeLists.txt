# Highway includes each of these once for every instruction set.
set(vector_sources
  gram/cpu/decay_ops.cpp gram/cpu/integer_ops.cpp gram/cpu/tile_ops.cpp
  solver/inner_smo.cpp solver/scan.cpp
  solver/linear/vector_ops.cpp
  linalg/matrix_ops.cpp learn/learned/batch_ops.cpp analysis/explain/factor_ops.cpp)

# One of the three libraries, from all the sources under its folders.
function(gramian_add_library name)
  list(TRANSFORM ARGN APPEND /*.cpp OUTPUT_VARIABLE patterns)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${patterns})
  # Only the shared libraries link this (cmake/private_tbb.cmake).
  list(FILTER sources EXCLUDE REGEX /base/plug_in/)
  set(target gramian_${name})
  add_library(${target} STATIC ${sources})
  add_library(gramian::${name} ALIAS ${target})
  set_target_properties(${target} PROPERTIES EXPORT_NAME ${name})
  gramian_compile_by_folder(${target} APART
    ${vector_sources}
    # The shared libraries link a substitute for this file.
    base/thread_pool.cpp)
  # ccache does not cache a compilation that uses a precompiled header.
  if(GRAMIAN_UNITY AND NOT CMAKE_CXX_COMPILER_LAUNCHER)
    target_precompile_headers(${target} PRIVATE <algorithm> <chrono> <cmath> <filesystem> <functional>
      <map> <memory> <mutex> <numeric> <random> <set> <span> <stop_token> <variant> <fmt/format.h>)
  endif()
  target_compile_features(${target} PUBLIC cxx_std_20)
  target_include_directories(${target} PUBLIC ${public_headers} PRIVATE ${CMAKE_CURRENT_SOURCE_DIR})
  target_link_libraries(${target} PRIVATE fmt::fmt ${${name}_needs})
  # Only the multiply-adds that are written out are fused, so every path rounds a kernel value alike.
  target_compile_options(${target} PRIVATE -ffp-contract=off -fno-math-errno)
endfunction()

set(public_headers
  $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include> $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
set(core_needs hwy::hwy TBB::tbb Threads::Threads ${CMAKE_DL_LIBS} $<BUILD_INTERFACE:Eigen3::Eigen>)
set(files_needs LibArchive::LibArchive ZLIB::ZLIB $<BUILD_INTERFACE:Eigen3::Eigen>)
set(tables_needs ${CSV_LIBRARY} ICU::uc $<BUILD_INTERFACE:nlohmann_json::nlohmann_json>)

if(GRAMIAN_CLUSTER OR GRAMIAN_BUILD_PYTHON OR GRAMIAN_BUILD_TESTS)
  set(cluster cluster)
endif()
gramian_add_library(core
  base data kernel gram solver linalg model evaluate analysis learn tune compress ${cluster})
gramian_add_library(files io store)
gramian_add_library(tables table report export)
target_link_libraries(gramian_files PUBLIC gramian_core)
target_link_libraries(gramian_tables PUBLIC gramian_files)
target_include_directories(gramian_tables SYSTEM PRIVATE ${PROTOZERO_INCLUDE_DIR})

# The fuzzers compile these files with options of their own.
set_source_files_properties(gram/cpu/decay_ops.cpp gram/cpu/integer_ops.cpp gram/cpu/tile_ops.cpp
  PROPERTIES SKIP_PRECOMPILE_HEADERS ON)

# Checks of scopes and pointers force each vector into memory, which makes vector code several times
# slower to compile. Without them, its loads and stores are still checked against their bounds.
if(sanitizers AND NOT GRAMIAN_SANITIZE_THREADS)
  set_property(SOURCE ${vector_sources} APPEND PROPERTY COMPILE_OPTIONS
    -fno-sanitize-address-use-after-scope -fno-sanitize=null,pointer-overflow,object-size,alignment,vptr)
endif()

# The tests give tables only small files, so optimising that code would take more time than it saves.
if(sanitizers AND NOT GRAMIAN_FUZZ)
  target_compile_options(gramian_tables PRIVATE -O0)
endif()

# All three in one archive, so that -lgramian is enough for a program that does not use CMake.
add_library(gramian STATIC
  $<TARGET_OBJECTS:gramian_core> $<TARGET_OBJECTS:gramian_files> $<TARGET_OBJECTS:gramian_tables>)
add_library(gramian::gramian ALIAS gramian)
set_target_properties(gramian PROPERTIES LINKER_LANGUAGE CXX)
target_compile_features(gramian PUBLIC cxx_std_20)
target_include_directories(gramian PUBLIC ${public_headers})
target_link_libraries(gramian PRIVATE fmt::fmt ${core_needs} ${files_needs} ${tables_needs})

# For the tests, the fuzzers and the benchmarks, which also see the headers under src/.
add_library(gramian_internal INTERFACE)
target_include_directories(gramian_internal INTERFACE ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(gramian_internal INTERFACE gramian_tables fmt::fmt)
