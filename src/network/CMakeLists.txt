find_package(ZLIB REQUIRED)
find_package(libzip CONFIG REQUIRED)
find_package(nlohmann_json CONFIG REQUIRED)
stagekey_library(network PUBLIC stagekey_base PRIVATE ZLIB::ZLIB libzip::zip nlohmann_json::nlohmann_json)
