# Cross-builds for 64-bit Arm and runs the tests under qemu-user. `.ci/run neon` prepares the folders named here.
set(CMAKE_SYSTEM_NAME Linux)
set(CMAKE_SYSTEM_PROCESSOR aarch64)
set(CMAKE_CXX_COMPILER $ENV{STAGEKEY_CROSS_ENV}/bin/aarch64-conda-linux-gnu-g++ CACHE FILEPATH "")

set(CMAKE_LIBRARY_ARCHITECTURE aarch64-linux-gnu)
set(CMAKE_FIND_ROOT_PATH $ENV{STAGEKEY_ARM_ENV} $ENV{STAGEKEY_ARM_DEBIAN})
set(CMAKE_FIND_ROOT_PATH_MODE_INCLUDE ONLY)
set(CMAKE_FIND_ROOT_PATH_MODE_LIBRARY ONLY)
set(CMAKE_FIND_ROOT_PATH_MODE_PACKAGE ONLY)
set(CMAKE_FIND_ROOT_PATH_MODE_PROGRAM NEVER)
set(CMAKE_PREFIX_PATH /usr/lib/aarch64-linux-gnu/cmake)

# The old kind of run path also finds the libraries' own dependencies.
set(arm_libraries
    $ENV{STAGEKEY_ARM_ENV}/lib
    $ENV{STAGEKEY_ARM_DEBIAN}/usr/lib/aarch64-linux-gnu
    $ENV{STAGEKEY_ARM_DEBIAN}/lib/aarch64-linux-gnu)
list(JOIN arm_libraries : arm_libraries)
set(CMAKE_EXE_LINKER_FLAGS_INIT -Wl,--disable-new-dtags,-rpath,${arm_libraries},-rpath-link,${arm_libraries})
set(CMAKE_CROSSCOMPILING_EMULATOR $ENV{STAGEKEY_CROSS_ENV}/bin/qemu-execve-aarch64)
