# All but main(), so that the Python module can hold the program too.
file(GLOB sources CONFIGURE_DEPENDS *.cpp)
list(FILTER sources EXCLUDE REGEX /main.cpp$)
add_library(gramian_commands STATIC ${sources})
gramian_compile_by_folder(gramian_commands)
target_link_libraries(gramian_commands PUBLIC gramian::tables
  PRIVATE fmt::fmt CLI11::CLI11 nlohmann_json::nlohmann_json)
target_compile_definitions(gramian_commands PRIVATE GRAMIAN_VERSION="${PROJECT_VERSION}")

add_executable(gramian_program main.cpp)
set_target_properties(gramian_program PROPERTIES OUTPUT_NAME gramian)
target_link_libraries(gramian_program PRIVATE gramian_commands)
install(TARGETS gramian_program COMPONENT program)

if(GRAMIAN_BUILD_PYTHON)
  install(FILES _gramian_program.py DESTINATION . COMPONENT python EXCLUDE_FROM_ALL)
endif()
