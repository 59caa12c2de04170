find_package(nlohmann_json CONFIG REQUIRED)
stagekey_tests(studio stagekey_pipeline nlohmann_json::nlohmann_json)
add_library(openvr_stand_in MODULE ../stand_ins/openvr.cc)
add_dependencies(studio_tests stagekey openvr_stand_in)
target_compile_definitions(studio_tests PRIVATE STAGEKEY_PROGRAM="$<TARGET_FILE:stagekey>"
                           OPENVR_STAND_IN="$<TARGET_FILE:openvr_stand_in>"
                           BLENDER_SCRIPT="${CMAKE_CURRENT_SOURCE_DIR}/blender_projects.py")
target_compile_options(studio_tests PRIVATE -O0)
