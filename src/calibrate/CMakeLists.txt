# A module that is loaded on demand: linking OpenCV's board detector would slow the start of every command.
find_package(glm CONFIG REQUIRED)
find_package(OpenCV CONFIG REQUIRED COMPONENTS core imgproc calib3d objdetect)
file(GLOB sources CONFIGURE_DEPENDS *.cc)
add_library(stagekey_calibrate MODULE ${sources})
set_target_properties(stagekey_calibrate PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${CMAKE_RUNTIME_OUTPUT_DIRECTORY})
target_link_libraries(stagekey_calibrate PRIVATE stagekey_frame glm::glm-header-only opencv_core opencv_imgproc opencv_calib3d
                      opencv_objdetect)
