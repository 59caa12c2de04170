find_package(glm CONFIG REQUIRED)
stagekey_library(track PUBLIC stagekey_frame glm::glm-header-only)
