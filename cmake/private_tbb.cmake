# A process holds only one library named libtbb.so.12: the first that anything loads. If a shared
# library of ours loaded the system's, code that needs a newer one would fail. So `target` gets
# its threads from a plug-in, which links a copy of oneTBB under another name. The plug-in is loaded
# with RTLD_LOCAL, which hides the copy's symbols too.
#
# `built_in` is the folder that `target` is built in. The other arguments are those of install(),
# and `installed_in` is its DESTINATION.
function(gramian_use_private_tbb target built_in installed_in)
  # A static oneTBB is private already, once its symbols are hidden.
  get_target_property(tbb_type TBB::tbb TYPE)
  if(NOT on_linux OR tbb_type STREQUAL STATIC_LIBRARY)
    return()
  endif()

  # oneTBB loads its allocator from its own folder if it can, so the copy gets a folder to itself.
  set(folder gramian-threads)

  # The new name must be as long as the old one.
  string(MD5 hash "${target} ${TBB_VERSION}")
  string(SUBSTRING ${hash} 0 3 hash)
  set(name libtbb${hash}.so)
  set(copy ${built_in}/${folder}/${name})
  file(MAKE_DIRECTORY ${built_in}/${folder})
  set(rename ${PROJECT_SOURCE_DIR}/cmake/rename_tbb.cmake)
  add_custom_command(OUTPUT ${copy} DEPENDS $<TARGET_FILE:TBB::tbb> ${rename} VERBATIM
    COMMAND ${CMAKE_COMMAND} -DORIGINAL=$<TARGET_FILE:TBB::tbb> -DCOPY=${copy}
      -DREADELF=${CMAKE_READELF} -P ${rename})

  set(plug_in ${target}_threads)
  add_library(${plug_in} MODULE ${PROJECT_SOURCE_DIR}/src/base/thread_pool.cpp ${copy})
  set_target_properties(${plug_in} PROPERTIES
    PREFIX "" OUTPUT_NAME pool LIBRARY_OUTPUT_DIRECTORY ${built_in}/${folder})
  target_include_directories(${plug_in} PRIVATE ${PROJECT_SOURCE_DIR}/src)
  target_include_directories(${plug_in} SYSTEM PRIVATE
    $<TARGET_PROPERTY:TBB::tbb,INTERFACE_INCLUDE_DIRECTORIES>)
  target_link_libraries(${plug_in} PRIVATE ${copy})

  # With the loader linked, nothing in `target` refers to oneTBB, and --as-needed drops it.
  set(loader ${PROJECT_SOURCE_DIR}/src/os/linux/plug_in/load_thread_pool.cpp)
  target_sources(${target} PRIVATE ${loader})
  set_source_files_properties(${loader} PROPERTIES INCLUDE_DIRECTORIES ${PROJECT_SOURCE_DIR}/src
    COMPILE_DEFINITIONS GRAMIAN_PLUG_IN="${folder}/pool.so")
  target_link_options(${target} PRIVATE LINKER:--as-needed)
  add_dependencies(${target} ${plug_in})

  install(TARGETS ${plug_in} DESTINATION ${installed_in}/${folder} ${ARGN})
  install(FILES ${copy} DESTINATION ${installed_in}/${folder} ${ARGN})
endfunction()
