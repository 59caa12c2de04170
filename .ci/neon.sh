# The network's and engines' tests on 64-bit Arm, under qemu-user. Needs Debian on x86-64, but not root.
# shellcheck shell=bash disable=SC2154

# libzip's CMake package insists on its three programs.
debian_arm_packages=(libbz2-1.0 libgmock-dev libgtest-dev libssl3 libzip-dev libzip4 zipcmp zipmerge ziptool)

# unpack_debian_arm FOLDER. apt keeps its state in the folder, so the system is left as it is.
unpack_debian_arm() {
  [[ ! -e $1/.complete ]] || return 0
  say "unpacking Debian's Arm libraries into $1"
  rm -rf "$1"
  mkdir -p "$1/apt/lists/partial"
  cd "$1/apt" || return
  local apt=(apt-get -qq -o "Dir::State::Lists=$PWD/lists" -o "Dir::Cache=$PWD" -o APT::Architecture=arm64 -o APT::Architectures=arm64)
  # A third party's source may have nothing for Arm. The download fails if Debian's own is missing.
  "${apt[@]}" update || true
  "${apt[@]}" download "${debian_arm_packages[@]}"
  local package
  for package in *.deb; do dpkg-deb --extract "$package" "$1"; done
  rm -rf "$1/apt"
  touch "$1/.complete"
}

# Only Highway 1.3 is to be had for Arm. Its library just detects the CPU and allocates, and has the same interface as
# 1.4's. The vector code is all in the headers, which suit any processor, so those come from the main environment.
borrow_highway_headers() {
  local part
  for part in include/hwy lib/cmake/hwy/hwy-config-version.cmake; do
    [[ ! $STAGEKEY_ARM_ENV/$part -ef $STAGEKEY_ENV/$part ]] || continue
    rm -rf "${STAGEKEY_ARM_ENV:?}/$part"
    ln -s "$STAGEKEY_ENV/$part" "$STAGEKEY_ARM_ENV/$part"
  done
}

# test_on_cpu CPU PATTERN [CTEST_OPTION...]
test_on_cpu() {
  say "testing on the emulated CPU $1"
  # Which test cases there are depends on the CPU, and CTest keeps the last list.
  rm -f "$root"/build/neon/tests/*/*_tests.cmake
  QEMU_CPU=$1 run_tests neon "${@:2}"
}

# test_neon [PATTERN]
test_neon() {
  enter_environment
  ensure_environment STAGEKEY_CROSS_ENV "$root/.ci/environment-cross.yml"
  ensure_environment STAGEKEY_ARM_ENV "$root/.ci/environment-arm.yml" --platform linux-aarch64
  STAGEKEY_ARM_DEBIAN=$cache/envs/debian-arm-$(echo "${debian_arm_packages[*]}" | sha256sum | head -c 12)
  export STAGEKEY_ARM_DEBIAN
  locked "$cache/envs.lock" unpack_debian_arm "$STAGEKEY_ARM_DEBIAN"
  locked "$cache/envs.lock" borrow_highway_headers
  export QEMU_LD_PREFIX=$STAGEKEY_CROSS_ENV/aarch64-conda-linux-gnu/sysroot
  # Emulation is slow, so each target is tested once, and the reference engine only as the kernels' yardstick.
  test_on_cpu cortex-a72 "$1" --exclude-regex '/reference$'
  test_on_cpu max,sve=off,sme=off "${1:-/NEON_BF16$}" --exclude-regex '/(reference|NEON)$'
}
