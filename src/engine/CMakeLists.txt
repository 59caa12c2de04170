find_package(hwy 1.4 CONFIG REQUIRED)
stagekey_library(engine PUBLIC stagekey_network stagekey_frame PRIVATE hwy::hwy)

# The kernels keep vectors in arrays, which rules out SVE. The other omitted targets would gain them nothing.
set(simd_targets "HWY_SSE2|HWY_AVX2|HWY_AVX3|HWY_AVX3_ZEN4|HWY_NEON_WITHOUT_AES|HWY_NEON_BF16")
target_compile_definitions(stagekey_engine PRIVATE "HWY_DISABLED_TARGETS=(~(${simd_targets}))")
