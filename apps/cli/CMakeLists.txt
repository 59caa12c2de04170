find_package(CLI11 CONFIG REQUIRED)
find_package(nlohmann_json CONFIG REQUIRED)
file(GLOB sources CONFIGURE_DEPENDS *.cc)
add_executable(stagekey ${sources})
target_include_directories(stagekey PRIVATE ${PROJECT_SOURCE_DIR}/apps)
target_compile_definitions(stagekey PRIVATE STAGEKEY_VERSION="${PROJECT_VERSION}")
target_link_libraries(stagekey PRIVATE stagekey_pipeline CLI11::CLI11 nlohmann_json::nlohmann_json)
# Nothing here is hot, and the two header libraries take much longer to optimise than to parse.
target_compile_options(stagekey PRIVATE -O0)
