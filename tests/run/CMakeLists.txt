# The set-up script's tests, one CTest entry a test case.
find_package(Python REQUIRED COMPONENTS Interpreter)
set(script ${CMAKE_CURRENT_SOURCE_DIR}/run_test.py)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${script})
file(STRINGS ${script} definitions REGEX "def test_")
foreach(definition IN LISTS definitions)
  string(REGEX MATCH "test_([a-z0-9_]+)" case "${definition}")
  add_test(NAME run.${CMAKE_MATCH_1} COMMAND Python::Interpreter -B ${script} Run.${case})
endforeach()
