find_package(OpenCV CONFIG REQUIRED COMPONENTS core imgproc)
stagekey_tests(matte stagekey_matte stagekey_io stagekey_metrics opencv_core opencv_imgproc)
