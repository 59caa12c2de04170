find_package(OpenCV CONFIG REQUIRED COMPONENTS core)
stagekey_tests(render stagekey_render opencv_core)
