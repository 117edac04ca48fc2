# Downloads the libraries that LIBRARIES names, and installs them as static libraries, with their
# licences, into CMAKE_INSTALL_PREFIX. cmake/dependencies.cmake runs this project.
cmake_minimum_required(VERSION 3.21)
project(gramian_bundle LANGUAGES NONE)
if(POLICY CMP0135)
  cmake_policy(SET CMP0135 NEW)
endif()
include(ExternalProject)
include(mirrors.cmake)

set(prefix ${CMAKE_INSTALL_PREFIX})

# LICENCES are the files that must go with a wheel. A library for the tests has none.
# PLAIN_C replaces the library's own build by plain_c.cmake.
function(bundle name)
  cmake_parse_arguments(PARSE_ARGV 1 arg PLAIN_C "ARCHIVE;SHA256" "LICENCES;OPTIONS;DEPENDS")
  if(NOT name IN_LIST LIBRARIES)
    return()
  endif()
  gramian_urls_of(${arg_ARCHIVE})
  if(arg_PLAIN_C)
    set(patch PATCH_COMMAND
      ${CMAKE_COMMAND} -E copy ${PROJECT_SOURCE_DIR}/plain_c.cmake <SOURCE_DIR>/CMakeLists.txt)
  endif()
  ExternalProject_Add(${name} URL ${urls} URL_HASH SHA256=${arg_SHA256} DOWNLOAD_NO_PROGRESS ON
    ${patch} DEPENDS ${arg_DEPENDS} LIST_SEPARATOR ,
    CMAKE_ARGS -C ${TOOLS} -DCMAKE_INSTALL_PREFIX=${prefix} -DCMAKE_PREFIX_PATH=${prefix}
      -DCMAKE_FIND_ROOT_PATH=${prefix} -DCMAKE_INSTALL_LIBDIR=lib -DCMAKE_BUILD_TYPE=Release
      -DBUILD_SHARED_LIBS=OFF -DBUILD_TESTING=OFF -DCMAKE_POSITION_INDEPENDENT_CODE=ON
      -DCMAKE_POLICY_VERSION_MINIMUM=3.5 ${arg_OPTIONS}
    LOG_DOWNLOAD ON LOG_CONFIGURE ON LOG_BUILD ON LOG_INSTALL ON LOG_OUTPUT_ON_FAILURE ON)
  if(arg_LICENCES)
    ExternalProject_Add_Step(${name} licences DEPENDEES install WORKING_DIRECTORY <SOURCE_DIR>
      COMMAND ${CMAKE_COMMAND} -E make_directory ${prefix}/licences/${name}
      COMMAND ${CMAKE_COMMAND} -E copy ${arg_LICENCES} ${prefix}/licences/${name})
  endif()
endfunction()

bundle(hwy ARCHIVE h/highway/highway_1.2.0.orig.tar.gz
  SHA256 7e0be78b8318e8bdbf6fa545d2ecb4c90f947df03f7aadc42c1967f019e63343
  LICENCES LICENSE LICENSE-BSD3
  OPTIONS -DHWY_ENABLE_CONTRIB=OFF -DHWY_ENABLE_EXAMPLES=OFF -DHWY_ENABLE_TESTS=OFF)
bundle(TBB ARCHIVE o/onetbb/onetbb_2022.1.0.orig.tar.xz
  SHA256 c220a5e4fe452f3a24f562212377dc796d90e8d4e9bfb3392524f18c8f48cd7f
  LICENCES LICENSE.txt third-party-programs.txt
  OPTIONS -DTBB_TEST=OFF -DTBB_STRICT=OFF -DTBBMALLOC_BUILD=OFF -DTBB_ENABLE_IPO=OFF
    -DTBB_DISABLE_HWLOC_AUTOMATIC_SEARCH=ON)
bundle(fmt ARCHIVE f/fmtlib/fmtlib_10.1.1+ds1.orig.tar.gz
  SHA256 7000f214d2628f04174822f8048c573f1608194408d7931121595a03f1c18a17
  LICENCES LICENSE.rst
  OPTIONS -DFMT_DOC=OFF -DFMT_TEST=OFF)
bundle(Eigen3 ARCHIVE e/eigen3/eigen3_3.4.0.orig.tar.bz2
  SHA256 b4c198460eba6f28d34894e3a5710998818515104d6e74e5cc331ce31e46e626
  LICENCES COPYING.README COPYING.MPL2 COPYING.BSD COPYING.APACHE
  OPTIONS -DEIGEN_BUILD_DOC=OFF -DEIGEN_BUILD_PKGCONFIG=OFF -DCMAKE_Fortran_COMPILER=NOTFOUND)
bundle(utf8proc ARCHIVE u/utf8proc/utf8proc_2.9.0.orig.tar.gz
  SHA256 18c1626e9fc5a2e192311e36b3010bfc698078f692888940f1fa150547abb0c1
  LICENCES LICENSE.md)
bundle(nlohmann_json ARCHIVE n/nlohmann-json3/nlohmann-json3_3.11.3.orig.tar.gz
  SHA256 0d8ef5af7f9794e3263480193c491549b2ba6cc74bb018906202ada498a79406
  LICENCES LICENSE.MIT
  OPTIONS -DJSON_BuildTests=OFF)
bundle(protozero ARCHIVE p/protozero/protozero_1.8.1.orig.tar.gz
  SHA256 6c7a896f1dc08435e8cd4f3780ff688cd0bfce6890599b755f6f3cb36398dc25
  LICENCES LICENSE.md LICENSE.from_folly)
bundle(CLI11 ARCHIVE c/cli11/cli11_2.4.1+ds.orig.tar.xz
  SHA256 0b8fbf2398875f15f30a675c7f412123a2aaa38df2863e991de72004fd5f1292
  LICENCES LICENSE
  OPTIONS -DCLI11_BUILD_TESTS=OFF -DCLI11_BUILD_EXAMPLES=OFF -DCLI11_BUILD_DOCS=OFF)
bundle(FastFloat ARCHIVE f/fast-float/fast-float_8.0.0.orig.tar.gz
  SHA256 f312f2dc34c61e665f4b132c0307d6f70ad9420185fa831911bc24408acf625d
  LICENCES LICENSE-MIT)
bundle(ZLIB PLAIN_C ARCHIVE z/zlib/zlib_1.3.dfsg+really1.3.1.orig.tar.gz
  SHA256 60dd315c07f616887caa029408308a018ace66e3d142726a97db164b3b8f69fb
  LICENCES LICENSE
  OPTIONS -DNAME=z -DSKIP= -DHEADERS=zlib.h,zconf.h -DDEFINE=HAVE_UNISTD_H)

# libarchive only decompresses here, so it is built without XML, encryption and all else.
if(LibArchive IN_LIST LIBRARIES)
  list(APPEND LIBRARIES bzip2 xz)
endif()
bundle(bzip2 PLAIN_C ARCHIVE b/bzip2/bzip2_1.0.8.orig.tar.gz
  SHA256 ab5a03176ee106d3f0fa90e381da478ddae405918153cca248e682cd0c4a2269
  LICENCES LICENSE
  OPTIONS -DNAME=bz2 -DSKIP=bzip2,bzip2recover,dlltest,mk251,spewG,unzcrash -DHEADERS=bzlib.h)
bundle(xz ARCHIVE x/xz-utils/xz-utils_5.8.1.orig.tar.xz
  SHA256 0b54f79df85912504de0b14aec7971e3f964491af1812d83447005807513cd9e
  LICENCES COPYING COPYING.0BSD
  OPTIONS -DXZ_NLS=OFF -DXZ_DOC=OFF -DXZ_THREADS=no -DXZ_TOOL_XZ=OFF -DXZ_TOOL_XZDEC=OFF
    -DXZ_TOOL_LZMADEC=OFF -DXZ_TOOL_LZMAINFO=OFF -DXZ_TOOL_SCRIPTS=OFF)
set(left_out OPENSSL LIBB2 LZ4 ZSTD LIBXML2 EXPAT PCREPOSIX PCRE2POSIX CNG XATTR ACL ICONV
  TAR CPIO CAT UNZIP TEST WERROR)
list(TRANSFORM left_out REPLACE "(.+)" "-DENABLE_\\1=OFF")
if(ZLIB IN_LIST LIBRARIES)
  set(own_zlib ZLIB)
endif()
bundle(LibArchive ARCHIVE liba/libarchive/libarchive_3.7.4.orig.tar.xz
  SHA256 f887755c434a736a609cbd28d87ddbfbe9d6a3bb5b703c22c02f6af80a802735
  LICENCES COPYING
  OPTIONS ${left_out} -DPOSIX_REGEX_LIB=NONE DEPENDS bzip2 xz ${own_zlib})

bundle(GTest ARCHIVE g/googletest/googletest_1.16.0.orig.tar.gz
  SHA256 2f54382b5d13d6cd0be2afc524f1e510d37f8ba78c2d439c5bea64ef37e30d01)
bundle(rapidcheck ARCHIVE r/rapidcheck/rapidcheck_0~1048-a5724ea.orig.tar.xz
  SHA256 a56df6c2fc91ae1a49092666e8115e71801fc2976543b822a616561c8b49a4b7)
