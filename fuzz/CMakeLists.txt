# Other builds with tests compile the targets without linking them, so that they cannot go stale.
foreach(name data_file libsvm_model range_file native_model kernel_text table_file)
  if(GRAMIAN_FUZZ)
    add_executable(fuzz_${name} ${name}.cpp entry.cpp)
    target_link_options(fuzz_${name} PRIVATE -fsanitize=fuzzer)
  else()
    add_library(fuzz_${name} OBJECT ${name}.cpp entry.cpp)
  endif()
  target_link_libraries(fuzz_${name} PRIVATE gramian_internal ZLIB::ZLIB)
endforeach()

if(GRAMIAN_FUZZ)
  # Clang takes minutes to optimise the unrolled tiles once they are instrumented.
  set_source_files_properties(${PROJECT_SOURCE_DIR}/src/gram/cpu/tile_ops.cpp
    ${PROJECT_SOURCE_DIR}/src/gram/cpu/decay_ops.cpp ${PROJECT_SOURCE_DIR}/src/gram/cpu/integer_ops.cpp
    TARGET_DIRECTORY gramian_core PROPERTIES COMPILE_OPTIONS -O0)
endif()
