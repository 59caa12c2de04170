find_package(hwy CONFIG REQUIRED)
find_package(OpenCV CONFIG REQUIRED COMPONENTS core imgproc)
find_package(realsense2 CONFIG REQUIRED)
stagekey_library(matte PUBLIC stagekey_engine stagekey_frame PRIVATE hwy::hwy opencv_core opencv_imgproc realsense2::realsense2)
