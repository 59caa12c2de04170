find_package(ZLIB REQUIRED)
stagekey_library(network PUBLIC stagekey_base PRIVATE ZLIB::ZLIB)
