find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.Module ${SKBUILD_SABI_COMPONENT})
execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir
  OUTPUT_VARIABLE nanobind_ROOT OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
file(TO_CMAKE_PATH "${nanobind_ROOT}" nanobind_ROOT)
find_package(nanobind CONFIG REQUIRED NO_CMAKE_FIND_ROOT_PATH)

file(GLOB bindings CONFIGURE_DEPENDS bindings/*.cpp)
# In a domain of its own, the module shares no C++ objects with other modules, whose standard library
# may be another. STABLE_ABI takes effect only in a wheel for Python 3.12 and later.
nanobind_add_module(_core NOMINSIZE NB_SUPPRESS_WARNINGS NB_DOMAIN gramian STABLE_ABI ${bindings})
target_link_libraries(_core PRIVATE gramian::tables Threads::Threads)
target_compile_definitions(_core PRIVATE GRAMIAN_VERSION="${PROJECT_VERSION}")
gramian_compile_by_folder(_core)
if(TARGET gramian_commands)
  target_link_libraries(_core PRIVATE gramian_commands)
  target_compile_definitions(_core PRIVATE GRAMIAN_WITH_PROGRAM)
  target_include_directories(_core PRIVATE ${PROJECT_SOURCE_DIR}/cli)
endif()
# The libraries that are linked statically must not meet other copies of themselves in the process.
if(on_linux)
  target_link_options(_core PRIVATE LINKER:--version-script,${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
elseif(APPLE)
  target_link_options(_core PRIVATE LINKER:-exported_symbol,_PyInit__core)
endif()
install(TARGETS _core LIBRARY DESTINATION gramian COMPONENT python EXCLUDE_FROM_ALL)

set(package ${CMAKE_CURRENT_BINARY_DIR}/gramian)
set_target_properties(_core PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${package})
gramian_use_private_tbb(_core ${package} gramian COMPONENT python EXCLUDE_FROM_ALL)
include(${PROJECT_SOURCE_DIR}/cmake/source_digest.cmake)
gramian_write_source_digest(_core ${package}/_core.digest)
install(FILES ${package}/_core.digest DESTINATION gramian COMPONENT python EXCLUDE_FROM_ALL)
file(MAKE_DIRECTORY ${package})

if(SKBUILD)
  include(${PROJECT_SOURCE_DIR}/cmake/wheel_licences.cmake)
  return()
endif()

# With this folder of the build on PYTHONPATH, the package runs from the sources.
# Links from an earlier configuration may point to modules that have since moved.
file(GLOB_RECURSE old_links ${package}/*.py)
foreach(link IN LISTS old_links)
  if(IS_SYMLINK ${link})
    file(REMOVE ${link})
  endif()
endforeach()
set(source_package ${CMAKE_CURRENT_SOURCE_DIR}/gramian)
file(GLOB_RECURSE sources CONFIGURE_DEPENDS RELATIVE ${source_package}
  gramian/*.py gramian/*.pyi gramian/py.typed)
foreach(source IN LISTS sources)
  cmake_path(GET source PARENT_PATH folder)
  file(MAKE_DIRECTORY ${package}/${folder})
  file(CREATE_LINK ${source_package}/${source} ${package}/${source} SYMBOLIC)
endforeach()
if(TARGET gramian_cuda)
  file(CREATE_LINK ${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/libgramian_cuda.so
    ${package}/libgramian_cuda.so SYMBOLIC)
endif()
