find_package(hwy 1.4 CONFIG REQUIRED)
stagekey_library(frame PUBLIC stagekey_base PRIVATE hwy::hwy)
# The plain pixel loops rely on the compiler's vectoriser.
target_compile_options(stagekey_frame PRIVATE $<$<CONFIG:Release>:-O3> -fno-math-errno -fno-trapping-math -fopenmp-simd)
