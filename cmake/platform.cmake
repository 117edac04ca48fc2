# What the build does differently for each system and compiler.
include(CheckCXXSymbolExists)

if(WIN32 AND NOT CMAKE_CXX_COMPILER_ID STREQUAL GNU)
  message(FATAL_ERROR "On Windows, gramian needs the GCC of MinGW-w64, not "
    "${CMAKE_CXX_COMPILER_ID}. See docs/guide/installing.md.")
endif()
if(CMAKE_CXX_COMPILER_ID STREQUAL GNU AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS 12)
  message(WARNING "gramian is tested with GCC 12 and later, not ${CMAKE_CXX_COMPILER_VERSION}. "
    "If the build fails, `make conda` brings a newer compiler.")
endif()

# The folders of src/os that this system compiles.
if(WIN32)
  set(os_folders windows)
  # On Windows, GCC does not align the stack for the vectors that it keeps there. And a unit that
  # holds a whole folder has more sections than an ordinary object file can.
  add_compile_options(-Wa,-muse-unaligned-vector-move -Wa,-mbig-obj)
  # Windows has none of the compiler's own libraries.
  add_link_options(-static)
elseif(APPLE)
  set(os_folders posix macos)
else()
  set(os_folders posix linux)
  # Programs and libraries load the CUDA back end by name, from beside themselves or from lib/.
  list(APPEND CMAKE_INSTALL_RPATH $ORIGIN $ORIGIN/../lib $ORIGIN/../${CMAKE_INSTALL_LIBDIR})
endif()

# The solver joins conditions with | and & on purpose, so that its loops have no branches.
if(CMAKE_CXX_COMPILER_ID MATCHES Clang)
  add_compile_options(-Wno-bitwise-instead-of-logical)
endif()

# Before version 20, libc++ has std::stop_token only with this flag. gramian's users need it too.
check_cxx_symbol_exists(_LIBCPP_VERSION version GRAMIAN_HAS_LIBCXX)
check_cxx_symbol_exists(__cpp_lib_jthread version GRAMIAN_HAS_STOP_TOKEN)
if(GRAMIAN_HAS_LIBCXX AND NOT GRAMIAN_HAS_STOP_TOKEN)
  set(stop_token_flag $<$<COMPILE_LANGUAGE:CXX>:-fexperimental-library>)
endif()
