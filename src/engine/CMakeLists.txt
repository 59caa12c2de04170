find_package(hwy 1.4 CONFIG REQUIRED)
stagekey_library(engine PUBLIC stagekey_network stagekey_frame PRIVATE hwy::hwy hwy::hwy_contrib)
