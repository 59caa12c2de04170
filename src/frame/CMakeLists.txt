stagekey_library(frame PUBLIC stagekey_base)
