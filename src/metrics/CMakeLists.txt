find_package(OpenCV CONFIG REQUIRED COMPONENTS core imgproc)
stagekey_library(metrics PUBLIC stagekey_frame PRIVATE opencv_core opencv_imgproc)
