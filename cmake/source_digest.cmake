# The sources of the engine and its bindings, relative to ROOT. A Dask client and its workers compare
# a digest of them, which is the same for any compiler, processor and folder.
set(digest_patterns include/*.h src/*.h src/*.cpp src/*.cuh src/*.cu
  python/bindings/*.h python/bindings/*.cpp)

# Writes the digest to `output` whenever the target is linked, so that the two always agree.
function(gramian_write_source_digest target output)
  list(TRANSFORM digest_patterns PREPEND ${PROJECT_SOURCE_DIR}/)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${digest_patterns})
  set_property(TARGET ${target} APPEND PROPERTY
    LINK_DEPENDS ${sources} ${CMAKE_CURRENT_FUNCTION_LIST_FILE})
  add_custom_command(TARGET ${target} POST_BUILD BYPRODUCTS ${output} VERBATIM
    COMMAND ${CMAKE_COMMAND} -DROOT=${PROJECT_SOURCE_DIR} -DOUTPUT=${output}
      -P ${CMAKE_CURRENT_FUNCTION_LIST_FILE})
endfunction()

if(CMAKE_SCRIPT_MODE_FILE)
  list(TRANSFORM digest_patterns PREPEND ${ROOT}/)
  file(GLOB_RECURSE sources RELATIVE ${ROOT} ${digest_patterns})
  list(FILTER sources EXCLUDE REGEX "/\\.") # Editors leave hidden files beside the sources.
  list(SORT sources)
  foreach(source IN LISTS sources)
    file(READ ${ROOT}/${source} text)
    string(REPLACE "\r\n" "\n" text "${text}")
    string(SHA256 digest "${digest} ${source} ${text}")
  endforeach()
  file(WRITE ${OUTPUT} "${digest}\n")
endif()
