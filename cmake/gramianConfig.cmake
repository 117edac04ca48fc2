# The library is static, so its users link what it links.
include(CMakeFindDependencyMacro)
find_dependency(hwy)
find_dependency(TBB)
find_dependency(fmt)
find_dependency(LibArchive)
find_dependency(ZLIB)
find_dependency(ICU COMPONENTS uc)
find_dependency(Threads)

include(${CMAKE_CURRENT_LIST_DIR}/gramianTargets.cmake)
