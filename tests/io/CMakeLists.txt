find_package(realsense2 CONFIG REQUIRED)
stagekey_tests(io stagekey_io realsense2::realsense2)
