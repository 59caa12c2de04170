stagekey_library(pipeline PUBLIC stagekey_io stagekey_matte stagekey_metrics)

find_package(OpenCV CONFIG REQUIRED COMPONENTS core imgproc)
target_link_libraries(stagekey_pipeline PUBLIC stagekey_render stagekey_track PRIVATE opencv_core opencv_imgproc)
add_dependencies(stagekey_pipeline stagekey_calibrate)
set_source_files_properties(studio/calibration_job.cc PROPERTIES COMPILE_DEFINITIONS
                            STAGEKEY_CALIBRATE_MODULE="$<TARGET_FILE_NAME:stagekey_calibrate>")
