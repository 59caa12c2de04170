# Makes the library stagekey_<name> from every source file in the calling folder.
function(stagekey_library name)
  cmake_parse_arguments(arg "" "" "PUBLIC;PRIVATE" ${ARGN})
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cc)
  add_library(stagekey_${name} STATIC ${sources})
  target_include_directories(stagekey_${name} PUBLIC ${PROJECT_SOURCE_DIR}/src)
  target_link_libraries(stagekey_${name} PUBLIC ${arg_PUBLIC} PRIVATE ${arg_PRIVATE})
endfunction()

# Makes the program <name>_tests from the calling folder, with one CTest entry a test case, named <name>.Suite.Case.
function(stagekey_tests name)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cc)
  add_executable(${name}_tests ${sources})
  target_link_libraries(${name}_tests PRIVATE stagekey_test_support GTest::gmock_main ${ARGN})
  gtest_discover_tests(${name}_tests TEST_PREFIX ${name}. DISCOVERY_MODE PRE_TEST DISCOVERY_TIMEOUT 60 NO_PRETTY_VALUES)
endfunction()
