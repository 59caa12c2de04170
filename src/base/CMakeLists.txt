stagekey_library(base PUBLIC Threads::Threads)
