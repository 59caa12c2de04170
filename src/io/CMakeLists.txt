find_package(PkgConfig REQUIRED)
pkg_check_modules(ffmpeg REQUIRED IMPORTED_TARGET GLOBAL libavcodec libavfilter libavformat libavutil libswresample libswscale)
find_package(CURL REQUIRED)
find_package(nlohmann_json CONFIG REQUIRED)
find_package(OpenEXR CONFIG REQUIRED)
find_package(OpenSSL REQUIRED COMPONENTS Crypto)
find_package(realsense2 CONFIG REQUIRED)
stagekey_library(io PUBLIC stagekey_frame PRIVATE PkgConfig::ffmpeg OpenEXR::OpenEXR CURL::libcurl OpenSSL::Crypto
                 nlohmann_json::nlohmann_json realsense2::realsense2)
target_compile_definitions(stagekey_io PRIVATE __STDC_CONSTANT_MACROS)

find_package(assimp CONFIG REQUIRED)
find_package(glm CONFIG REQUIRED)
find_package(OpenCV CONFIG REQUIRED COMPONENTS core)
find_package(tomlplusplus CONFIG REQUIRED)
target_link_libraries(stagekey_io PUBLIC glm::glm-header-only PRIVATE assimp::assimp opencv_core tomlplusplus::tomlplusplus)
# Assimp exports a zip_open and a zip_close of its own. libzip must come first, or .pth files cannot be read.
find_package(libzip CONFIG REQUIRED GLOBAL)
target_link_options(stagekey_io INTERFACE "LINKER:--push-state,--no-as-needed,$<TARGET_FILE:libzip::zip>,--pop-state")
