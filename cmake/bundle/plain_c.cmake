# The CMakeLists.txt for a library that is only a few C files. NAME is the library's name, SKIP
# names the C files that are not part of it, HEADERS those to install, and DEFINE its macros.
cmake_minimum_required(VERSION 3.21)
project(${NAME} LANGUAGES C)

file(GLOB sources *.c)
list(JOIN SKIP | SKIP)
list(FILTER sources EXCLUDE REGEX "/(${SKIP})[.]c$")
add_library(${NAME} STATIC ${sources})
target_compile_definitions(${NAME} PRIVATE ${DEFINE})
install(TARGETS ${NAME})
install(FILES ${HEADERS} TYPE INCLUDE)
