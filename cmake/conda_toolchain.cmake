# The compiler of the environment that STAGEKEY_ENV names, for this machine's processor.
set(CMAKE_CXX_COMPILER $ENV{STAGEKEY_ENV}/bin/${CMAKE_HOST_SYSTEM_PROCESSOR}-conda-linux-gnu-g++ CACHE FILEPATH "")
