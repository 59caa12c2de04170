# Configures, builds and tests a CMake preset. Sourced by ./run and .ci/run, which set $root.
# shellcheck shell=bash disable=SC2154

# shellcheck source=scripts/environment.sh
source "$root/scripts/environment.sh"

# Puts the build's tools and libraries in reach. ccache's paths are relative, so that clones share its results.
enter_environment() {
  ensure_environment STAGEKEY_ENV "$root/environment.yml"
  export PATH=$STAGEKEY_ENV/bin:$PATH PKG_CONFIG_PATH=$STAGEKEY_ENV/lib/pkgconfig
  export CCACHE_BASEDIR=$root CCACHE_NOHASHDIR=1
}

# configure PRESET. Ninja notices edited CMake files, but not another environment, folder or preset.
configure() {
  local folder=$root/build/$1 wanted
  wanted="$STAGEKEY_ENV $root $(cksum <"$root/CMakePresets.json")"
  [[ -f $folder/build.ninja && -f $folder/.configured && $(<"$folder/.configured") == "$wanted" ]] && return
  say "configuring build/$1"
  rm -f "$folder/.configured"
  cmake -S "$root" --preset "$1" --fresh --log-level=WARNING >&2
  printf '%s\n' "$wanted" >"$folder/.configured"
}

# Passes on Ninja's output, or nothing when it has no work. On a terminal, progress takes one line.
show_build() {
  local line started=
  while IFS= read -r line; do
    [[ $line != *'Re-checking globbed'* && $line != 'ninja: no work'* && $line != 'ninja: Entering'* ]] || continue
    [[ -n $started ]] || say "building $1"
    started=1
    if [[ ! -t 2 ]]; then
      printf '%s\n' "$line"
    elif [[ $line == \[[0-9]*/* ]]; then
      printf '\r\e[K%.79s' "$line"
    else
      printf '\r\e[K%s\n' "$line"
    fi
  done >&2
  [[ -z $started || ! -t 2 ]] || printf '\r\e[K' >&2
}

configure_and_build() {
  configure "$1"
  NINJA_STATUS='[%f/%t] ' ninja -C "$root/build/$1" "${@:2}" 2>&1 | show_build "build/$1" || die "the build failed"
}

# build PRESET TARGET...
build() { locked "$root/build/$1.lock" configure_and_build "$@" </dev/null; }

# run_tests PRESET [PATTERN [CTEST_OPTION...]]
run_tests() {
  build "$1" all
  STAGEKEY_TEST_DATA=$(realpath -m "${STAGEKEY_TEST_DATA:-$root/../shared}") \
    ctest --test-dir "$root/build/$1" --parallel "$(nproc)" --output-on-failure --no-tests=error \
    --tests-regex "${2:-.}" "${@:3}"
}
