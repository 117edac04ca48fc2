find_package(GTest REQUIRED)
find_package(rapidcheck REQUIRED)

file(GLOB test_sources CONFIGURE_DEPENDS cpp/*_test.cpp)
add_executable(gramian_tests ${test_sources})
target_link_libraries(gramian_tests PRIVATE
  gramian_internal hwy::hwy Eigen3::Eigen rapidcheck GTest::gmock GTest::gtest_main)
target_compile_options(gramian_tests PRIVATE -ffp-contract=off)
add_test(NAME unit COMMAND gramian_tests --gtest_brief=1)
set_tests_properties(unit PROPERTIES ENVIRONMENT RC_PARAMS=seed=1)

if(GRAMIAN_BUILD_LIBSVM)
  add_executable(libsvm_client libsvm/client.c)
  target_link_libraries(libsvm_client PRIVATE svm Threads::Threads m)
  add_test(NAME libsvm_client COMMAND libsvm_client)
endif()

# A sanitized archive would not link into the examples' plain build.
if(GRAMIAN_INSTALL AND NOT GRAMIAN_SANITIZE)
  add_test(NAME installed_package COMMAND ${CMAKE_COMMAND}
    -DSOURCE=${PROJECT_SOURCE_DIR} -DBUILD=${PROJECT_BINARY_DIR}
    -DCOMPILER=${CMAKE_CXX_COMPILER} -DGENERATOR=${CMAKE_GENERATOR}
    -P ${CMAKE_CURRENT_SOURCE_DIR}/installed_package.cmake)
endif()
