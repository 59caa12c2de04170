# Makes conda-forge environments in the user's cache. Sourced by ./run and .ci/run; it writes only to standard error.
# shellcheck shell=bash

cache=${XDG_CACHE_HOME:-$HOME/.cache}/stagekey
micromamba_version=2.9.0-0

say() { printf 'stagekey: %s\n' "$*" >&2; }

die() {
  say "$@"
  exit 1
}

# locked LOCK COMMAND...: runs COMMAND in a subshell, once no other process holds LOCK.
locked() {
  mkdir -p "$(dirname "$1")"
  (
    flock -n 9 || { say "waiting for another set-up or build to finish" && flock 9; }
    "${@:2}"
  ) 9>"$1"
}

# fetch URL FILE
fetch() {
  if command -v curl >/dev/null; then
    curl --fail --location --silent --show-error --connect-timeout 20 --output "$2" "$1"
  else
    wget --no-verbose --timeout 20 --tries 1 --output-document "$2" "$1"
  fi || die "cannot download $1. Check the network, or install micromamba yourself, and run this again."
}

# download_micromamba FILE
download_micromamba() {
  local releases=${STAGEKEY_MICROMAMBA_RELEASES:-https://github.com/mamba-org/micromamba-releases/releases/download}
  local machine url expected actual
  machine=$(uname -m)
  url=$releases/$micromamba_version/micromamba-linux-${machine/x86_64/64}
  say "downloading micromamba from $url"
  fetch "$url.sha256" "$1.part"
  expected=$(head -c 64 "$1.part")
  fetch "$url" "$1.part"
  actual=$(sha256sum <"$1.part" | head -c 64)
  if [[ $actual != "$expected" ]]; then
    rm "$1.part"
    die "the download of $url does not match its SHA-256, so it was deleted"
  fi
  chmod +x "$1.part"
  mv "$1.part" "$1"
}

run_micromamba() {
  local own=$cache/micromamba-$micromamba_version
  if command -v micromamba >/dev/null; then
    micromamba "$@"
  else
    [[ -x $own ]] || download_micromamba "$own"
    MAMBA_ROOT_PREFIX=${MAMBA_ROOT_PREFIX:-$cache/mamba} "$own" "$@"
  fi
}

# create_environment FILE PREFIX [OPTION...]. It cannot be moved once made, so a mark says that it is whole.
create_environment() {
  [[ ! -e $2/.complete ]] || return 0
  say "installing the packages of $(basename "$1") into $2 (once; this takes a few minutes)"
  rm -rf "$2"
  run_micromamba create --yes --override-channels --channel conda-forge --file "$1" --prefix "$2" "${@:3}" </dev/null >&2 ||
    die "the packages could not be installed; run this again to retry"
  touch "$2/.complete"
}

# ensure_environment VARIABLE FILE [OPTION...]: exports VARIABLE as the environment that FILE describes, making it if
# need be. A VARIABLE that is already set names an existing one.
ensure_environment() {
  local prefix=${!1:-}
  if [[ -n $prefix ]]; then
    [[ -d $prefix/conda-meta ]] || die "$1 is $prefix, which is not a conda environment"
    [[ $prefix == /* ]] || prefix=$PWD/$prefix
  else
    prefix=$cache/envs/$(basename "$2" .yml)-$(sha256sum <"$2" | head -c 12)
    [[ -e $prefix/.complete ]] || locked "$cache/envs.lock" create_environment "$2" "$prefix" "${@:3}"
  fi
  export "$1=$prefix"
}
