find_package(OpenCV CONFIG REQUIRED COMPONENTS core imgproc)
stagekey_tests(matte stagekey_matte stagekey_io opencv_core opencv_imgproc)
