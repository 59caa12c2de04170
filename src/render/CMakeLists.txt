find_package(glm CONFIG REQUIRED)
find_package(OpenCV CONFIG REQUIRED COMPONENTS core imgproc)
# These are libglvnd's dispatchers. They are small, and load a driver only when a context is asked for.
find_package(OpenGL REQUIRED COMPONENTS OpenGL EGL)
stagekey_library(render PUBLIC stagekey_frame glm::glm-header-only PRIVATE OpenGL::OpenGL OpenGL::EGL opencv_core opencv_imgproc)
# The pixel loops rely on the compiler's vectoriser.
target_compile_options(stagekey_render PRIVATE $<$<CONFIG:Release>:-O3> -fno-math-errno)

# libglvnd does not look where conda-forge registers Mesa.
find_path(STAGEKEY_EGL_DRIVERS 50_mesa.json PATH_SUFFIXES share/glvnd/egl_vendor.d REQUIRED)
set_source_files_properties(gl/context.cc PROPERTIES COMPILE_DEFINITIONS STAGEKEY_EGL_DRIVERS="${STAGEKEY_EGL_DRIVERS}")

# Each shaders/NAME.glsl becomes a string literal in NAME.glsl.inc.
file(GLOB shaders CONFIGURE_DEPENDS shaders/*.glsl)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${shaders})
foreach(shader IN LISTS shaders)
  file(READ ${shader} source)
  cmake_path(GET shader FILENAME name)
  file(CONFIGURE OUTPUT ${name}.inc CONTENT "R\"glsl(@source@)glsl\"\n" @ONLY)
endforeach()
target_include_directories(stagekey_render PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
