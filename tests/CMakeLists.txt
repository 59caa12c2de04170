find_package(GTest CONFIG REQUIRED)
include(GoogleTest)

file(GLOB support_sources CONFIGURE_DEPENDS support/*.cc)
add_library(stagekey_test_support STATIC ${support_sources})
target_include_directories(stagekey_test_support PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(stagekey_test_support PUBLIC stagekey_network stagekey_frame GTest::gmock)

foreach(folder IN LISTS folders)
  if(EXISTS ${CMAKE_CURRENT_SOURCE_DIR}/${folder}/CMakeLists.txt)
    add_subdirectory(${folder})
  endif()
endforeach()
