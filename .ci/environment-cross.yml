# Builds for 64-bit Arm on x86-64, and runs the result.
name: stagekey-cross
channels:
  - conda-forge
dependencies:
  - gxx_impl_linux-aarch64=14.3
  - qemu-execve-aarch64=10.2
  - sysroot_linux-aarch64>=2.34
