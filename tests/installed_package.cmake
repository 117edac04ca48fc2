# Installs the library, builds examples/ against that copy alone, and runs two of them.
set(work ${BUILD}/installed_package)
file(REMOVE_RECURSE ${work})

function(run)
  execute_process(COMMAND ${ARGN} COMMAND_ERROR_IS_FATAL ANY)
endfunction()

run(${CMAKE_COMMAND} --install ${BUILD} --component library --prefix ${work}/prefix)
run(${CMAKE_COMMAND} -S ${SOURCE}/examples -B ${work}/build -G ${GENERATOR}
  -DCMAKE_CXX_COMPILER=${COMPILER} -DCMAKE_CXX_FLAGS=${FLAGS} -DCMAKE_PREFIX_PATH=${work}/prefix)
run(${CMAKE_COMMAND} --build ${work}/build --target quick_start fit_table)

execute_process(COMMAND ${work}/build/quick_start OUTPUT_VARIABLE output COMMAND_ERROR_IS_FATAL ANY)
if(NOT output MATCHES "\\(0.2, 0.1\\) is inside.*\\(1.5, -1.5\\) is outside")
  message(FATAL_ERROR "The example printed:\n${output}")
endif()

# A program that needs only the core must not need the libraries for files and tables.
file(WRITE ${work}/core/CMakeLists.txt "cmake_minimum_required(VERSION 3.21)
project(core LANGUAGES CXX)
find_package(gramian REQUIRED COMPONENTS core)
find_package(ZLIB REQUIRED)
add_executable(fashion_mnist ${SOURCE}/examples/fashion_mnist.cpp)
target_link_libraries(fashion_mnist PRIVATE gramian::core ZLIB::ZLIB)")
run(${CMAKE_COMMAND} -S ${work}/core -B ${work}/core -G ${GENERATOR}
  -DCMAKE_CXX_COMPILER=${COMPILER} -DCMAKE_CXX_FLAGS=${FLAGS} -DCMAKE_PREFIX_PATH=${work}/prefix
  -DCMAKE_DISABLE_FIND_PACKAGE_LibArchive=ON)
run(${CMAKE_COMMAND} --build ${work}/core)

set(table "size,colour,kind\n")
foreach(row RANGE 1 20)
  string(APPEND table "${row}.5,red,small\n10${row}.5,blue,large\n")
endforeach()
file(WRITE ${work}/table.csv ${table})
execute_process(COMMAND ${work}/build/fit_table ${work}/table.csv kind ${work}/table.model
  OUTPUT_VARIABLE output COMMAND_ERROR_IS_FATAL ANY)
if(NOT output MATCHES "held-out accuracy: 1.0000.*small\nlarge\nsmall\n$")
  message(FATAL_ERROR "The example printed:\n${output}")
endif()
