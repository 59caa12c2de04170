# The network's and engines' tests on 64-bit Arm, under qemu-user. Needs Debian on x86-64, but not root.
# shellcheck shell=bash disable=SC2154

# libzip's CMake package insists on its three programs.
debian_arm_packages=(libbz2-1.0 libgmock-dev libgtest-dev libssl3 libzip-dev libzip4 zipcmp zipmerge ziptool)

# unpack_debian_arm FOLDER. apt keeps its state in the folder, so the system is left as it is.
unpack_debian_arm() {
  [[ ! -e $1/.complete ]] || return 0
  say "unpacking Debian's Arm libraries into $1"
  rm -rf "$1"
  mkdir -p "$1/apt/lists/partial" "$1/apt/sources"
  cd "$1/apt" || return
  echo "deb [signed-by=/usr/share/keyrings/debian-archive-keyring.gpg] http://deb.debian.org/debian bookworm main" >sources.list
  local apt=(apt-get -qq -o "Dir::Etc::SourceList=$PWD/sources.list" -o "Dir::Etc::SourceParts=$PWD/sources"
    -o "Dir::State::Lists=$PWD/lists" -o "Dir::Cache=$PWD" -o APT::Architecture=arm64 -o APT::Architectures=arm64)
  "${apt[@]}" update
  "${apt[@]}" download "${debian_arm_packages[@]}"
  local package
  for package in *.deb; do dpkg-deb --extract "$package" "$1"; done
  rm -rf "$1/apt"
  touch "$1/.complete"
}

# test_neon [PATTERN]
test_neon() {
  enter_environment
  ensure_environment STAGEKEY_CROSS_ENV "$root/.ci/environment-cross.yml"
  ensure_environment STAGEKEY_ARM_ENV "$root/.ci/environment-arm.yml" --platform linux-aarch64
  STAGEKEY_ARM_DEBIAN=$cache/envs/debian-arm-$(echo "${debian_arm_packages[*]}" | sha256sum | head -c 12)
  export STAGEKEY_ARM_DEBIAN
  locked "$cache/envs.lock" unpack_debian_arm "$STAGEKEY_ARM_DEBIAN"
  export QEMU_LD_PREFIX=$STAGEKEY_CROSS_ENV/aarch64-conda-linux-gnu/sysroot
  local cpu
  # Plain NEON, then NEON with bf16.
  for cpu in cortex-a72 max,sve=off,sme=off; do
    say "testing on the emulated CPU $cpu"
    QEMU_CPU=$cpu run_tests neon "$1"
  done
}
