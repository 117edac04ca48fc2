# Most of the time of a build goes into parsing the same standard and library headers for each
# file. So the sources of one folder are compiled as one unit. Names in anonymous namespaces must
# therefore be unique within a folder.
#
# The sources after APART are compiled alone.
function(gramian_compile_by_folder target)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" APART)
  list(TRANSFORM arg_APART PREPEND ${CMAKE_CURRENT_SOURCE_DIR}/)
  set_target_properties(${target} PROPERTIES UNITY_BUILD ${GRAMIAN_UNITY} UNITY_BUILD_MODE GROUP)
  # GCC takes an included source for a header, whose classes may not hold anonymous types.
  target_compile_options(${target} PRIVATE $<$<CXX_COMPILER_ID:GNU>:-Wno-subobject-linkage>)

  get_target_property(sources ${target} SOURCES)
  foreach(source IN LISTS sources)
    cmake_path(ABSOLUTE_PATH source)
    if(NOT source IN_LIST arg_APART)
      cmake_path(GET source PARENT_PATH folder)
      cmake_path(RELATIVE_PATH folder BASE_DIRECTORY ${PROJECT_SOURCE_DIR})
      # The folders of the machines are small, and most of them parse Eigen.
      if(NOT folder STREQUAL src/learn/approximate)
        string(REGEX REPLACE "^src/learn/.*" src/learn folder ${folder})
      endif()
      # The sub-folders of these two parse the same headers as their parents.
      string(REGEX REPLACE "^src/(export|os)/.*" "src/\\1" folder ${folder})
      string(MAKE_C_IDENTIFIER ${folder} group)
      set_source_files_properties(${source} PROPERTIES UNITY_GROUP ${group})
    endif()
  endforeach()
endfunction()
