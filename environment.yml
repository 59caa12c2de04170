# What it takes to build, run and test Stagekey. ./run installs it.
name: stagekey
channels:
  - conda-forge
dependencies:
  - gcc_linux-64=14.4
  - gxx_linux-64=14.4
  - cmake=4
  - ninja=1
  - ccache=4
  - pkg-config
  - cli11=2.7
  - ffmpeg=8.1=gpl*
  - gtest
  - gmock
  - indicators
  - libcurl
  - libhwy=1.4
  - libopencv=4.13=headless*
  - librealsense=2.56.5=*cpu
  - libzip
  - nlohmann_json
  - openexr
  - openssl
  - spdlog
  - zlib
