# shellcheck shell=bash
# Set-up that the scripts share. Sourcing it changes to the repository's root.

cd "$(dirname "${BASH_SOURCE[0]}")/.." || exit

# Open MPI refuses to run as root, as in a container, unless told twice.
export OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1

# Installs those of the Debian packages that are missing.
install_packages() {
  if ! command -v dpkg-query >/dev/null; then
    echo "This is not Debian, so nothing is installed; docs/building.md lists what is needed." >&2
    return
  fi
  local package missing=() as_root=()
  for package in "$@"; do
    if [[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null) != installed ]]; then
      missing+=("$package")
    fi
  done
  ((${#missing[@]} > 0)) || return 0
  ((EUID == 0)) || as_root=(sudo)
  echo "Installing ${missing[*]}"
  "${as_root[@]}" apt-get update -qq
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
    apt-get install -y -qq --no-install-recommends "${missing[@]}" >/dev/null
}

# GCC 16 and CMake 4.4 are not among them, because Debian 12 has older ones.
install_build_packages() {
  install_packages ninja-build libtrilinos-kokkos-dev libtrilinos-kokkos-kernels-dev \
    libopenblas-dev libopenmpi-dev openmpi-bin libhdf5-openmpi-dev librandom123-dev libcli11-dev \
    nlohmann-json3-dev libtomlplusplus-dev libbenchmark-dev libdeflate-dev "$@"
}

# configure FOLDER [CMAKE OPTION...]. A folder that exists keeps its generator.
configure() {
  local generator=(-G Ninja)
  [[ ! -e $1/CMakeCache.txt ]] || generator=()
  cmake --log-level=WARNING "${generator[@]}" -S . -B "$@"
}

# Physical cores that this process may use.
count_cores() {
  local physical usable
  physical=$(lscpu --parse=core,socket | grep -v '^#' | sort -u | wc -l)
  usable=$(env -u OMP_NUM_THREADS nproc)
  echo $((physical < usable ? physical : usable))
}

# build FOLDER [CMAKE BUILD OPTION...]
build() {
  cmake --build "$@" --parallel "$(count_cores)"
}
