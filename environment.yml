# What it takes to build, run and test Stagekey. ./run installs it.
name: stagekey
channels:
  - conda-forge
dependencies:
  - gxx=14.4
  - cmake=4.4
  - ninja=1.13
  - ccache=4.14
  - pkg-config=0.29
  - assimp=6.0
  - cli11=2.7
  - ffmpeg=8.1=gpl*
  - glm=1.0
  - gmock=1.17
  - gtest=1.17
  # OpenBLAS, which OpenCV would bring, starts spinning threads in every run.
  - libblas=3.11=*netlib
  - libcurl=8.23
  - libegl-devel=1.7
  - libhwy=1.4
  - libopencv=4.13=headless*
  - libopengl-devel=1.7
  - librealsense=2.56.5=*cpu
  - libzip=1.12
  - mesa-llvmpipe=26.2
  - nlohmann_json=3.12
  - openexr=3.4
  - openssl=3.6
  - python=3.14
  - tomlplusplus=3.3
  - zlib=1.3
