# shellcheck shell=bash disable=SC2034  # The variables are for the scripts that source this file.
# What the scripts share: package lists, the cache folder and how to build.

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd -P)
default_cache=~/.cache
cache=${SLUICE_CACHE:-${XDG_CACHE_HOME:-$default_cache}/sluice}

build_packages=(
  g++ cmake ninja-build ccache mold pkg-config tzdata ca-certificates
  libboost-program-options-dev libcctz-dev libfmt-dev libhwy-dev libicu-dev libkainjow-mustache-dev
  libmysqlcppconn-dev libre2-dev libsimdjson-dev libspdlog-dev libsqlite3-dev libssl-dev libtomlplusplus-dev
  libxxhash-dev libzstd-dev nlohmann-json3-dev zlib1g-dev libcpp-httplib-dev prometheus-cpp-dev
  libarchive-dev libcurl4-openssl-dev libxml2-dev libssh-dev libldap-dev libpq-dev
)
# The -core packages start no system service.
server_packages=(mariadb-server-core mariadb-client-core openssl)
# These would, so they are only unpacked, and what they need is installed.
unpacked_servers=(openssh-server openssh-sftp-server vsftpd slapd postgresql-15 postgresql-client-15 nginx)
server_libraries=(openssh-client ldap-utils libwrap0 libltdl7 libodbc2 libargon2-1 libxslt1.1 libreadline8
  libnss-wrapper libpam-wrapper)
test_packages=(libgtest-dev python3-aiosmtpd libxml2-utils sqlite3 "${server_packages[@]}" "${server_libraries[@]}")

# Test data need not survive a crash of the server. MariaDB and MySQL both take these.
quick_server_options=(--innodb-flush-log-at-trx-commit=0 --innodb-doublewrite=0 --skip-log-bin --performance-schema=OFF)

# With paths made relative to the checkout, one cache serves every clone.
export CCACHE_BASEDIR=$root CCACHE_NOHASHDIR=1

fail() {
  echo "${0##*/}: $*" >&2
  exit 1
}

# install_packages PACKAGE...
install_packages() {
  local package missing=()
  for package; do
    [[ $(dpkg-query -W -f '<${db:Status-Status}>' "$package" 2>/dev/null) == *'<installed>'* ]] || missing+=("$package")
  done
  ((${#missing[@]})) || return 0

  local apt=(env DEBIAN_FRONTEND=noninteractive apt-get -q -o DPkg::Lock::Timeout=300)
  if ((EUID != 0)); then
    command -v sudo >/dev/null || fail "sudo was not found. As root, run: apt-get install ${missing[*]}"
    apt=(sudo "${apt[@]}")
  fi
  echo "Installing ${missing[*]}" >&2
  "${apt[@]}" update >&2
  "${apt[@]}" install -y --no-install-recommends "${missing[@]}" >&2
}

# unpacked PACKAGE...: prints a folder that holds the files of these Debian packages, which are not installed.
unpacked() {
  local archive folder
  folder=$cache/unpacked/$(sha256sum <<<"$*" | cut -c1-12)
  # PostgreSQL will not run as root, and nobody else can enter root's home.
  ((EUID != 0)) || folder=/var/cache/sluice/${folder##*/}
  if [[ ! -e $folder/.complete ]]; then
    rm -rf "$folder"
    mkdir -p "$folder"
    env -C "$folder" apt-get download -qq "$@" >&2 || fail "could not download $*. Run apt-get update, and try again."
    for archive in "$folder"/*.deb; do dpkg -x "$archive" "$folder"; done
    rm "$folder"/*.deb
    touch "$folder/.complete"
  fi
  echo "$folder"
}

# conda_bin SPEC...: prints a folder that holds these programs from conda-forge, installing them the first time.
conda_bin() {
  local name="$*"
  local prefix=$cache/conda/${name//[^a-z0-9.]/-}
  if [[ ! -e $prefix/.complete ]]; then
    command -v micromamba >/dev/null || fail "micromamba was not found. It is needed to install $* from conda-forge."
    rm -rf "$prefix"
    micromamba create -y -p "$prefix" -c conda-forge --quiet "$@" >&2 || fail "could not install $* from conda-forge"
    touch "$prefix/.complete"
  fi
  echo "$prefix/bin"
}

# npm_modules NODE SPEC...: prints a folder that holds these packages, installing them the first time.
npm_modules() {
  local name="${*:2}"
  local prefix=$cache/npm/${name//[^a-z0-9.]/-}
  if [[ ! -e $prefix/.complete ]]; then
    rm -rf "$prefix"
    mkdir -p "$prefix"
    PATH=$(dirname "$1"):$PATH npm install --prefix "$prefix" --ignore-scripts --no-audit --no-fund "${@:2}" >&2 ||
      fail "could not install $name from npm"
    touch "$prefix/.complete"
  fi
  echo "$prefix/node_modules"
}

mysql_bin() { conda_bin mysql-server=8.4; }

# One job a core, while each has 1 GB. A container's limits count.
job_count() {
  local jobs kilobytes limit period
  jobs=$(nproc)
  kilobytes=$(awk '/^MemAvailable:/ { print $2 }' /proc/meminfo)
  if read -r limit period 2>/dev/null </sys/fs/cgroup/cpu.max && [[ $limit != max ]]; then
    limit=$(((limit + period - 1) / period))
    jobs=$((limit < jobs ? limit : jobs))
  fi
  if read -r limit 2>/dev/null </sys/fs/cgroup/memory.max && [[ $limit != max ]]; then
    kilobytes=$((limit / 1024 < kilobytes ? limit / 1024 : kilobytes))
  fi
  limit=$((kilobytes < 1000000 ? 1 : kilobytes / 1000000))
  echo $((limit < jobs ? limit : jobs))
}

# build FOLDER TARGET [CMAKE-OPTION...]
build() {
  cmake -S "$root" -B "$1" -G Ninja --log-level=WARNING "${@:3}"
  cmake --build "$1" --target "$2" --parallel "${CMAKE_BUILD_PARALLEL_LEVEL:-$(job_count)}"
}

build_release() {
  build "$root/build" "$@" -DCMAKE_BUILD_TYPE=Release -DSLUICE_SANITIZE= -DSLUICE_WERROR="${SLUICE_WERROR:-OFF}"
}

# image_files BINARY FOLDER: writes the stripped program, and the list of the Debian packages that it needs.
image_files() {
  local work linked
  install -D --strip "$1" "$2/sluice"
  # dpkg-shlibdeps works only in what looks like a source package.
  work=$(mktemp -d)
  install -D /dev/null "$work/debian/control"
  mkdir -p "$work/debian/sluice/DEBIAN"
  cp "$1" "$work/debian/sluice/sluice"
  linked=$(env -C "$work" dpkg-shlibdeps -O debian/sluice/sluice)
  rm -r "$work"
  echo "${linked#*=}, $(<"$root/src/packaging/unlinked-depends")" >"$2/depends"
}

# Prints where the tests keep their files: in memory if there is room, since waiting for a disk doubles their time.
test_folder() {
  local room
  room=$(findmnt --noheadings --bytes --output AVAIL,OPTIONS /dev/shm | awk 'END { print /noexec/ ? 0 : $1 }') || true
  if ((${room:-0} > 4 << 30)); then echo /dev/shm; else echo /tmp; fi
}

# run_suites SERVER FOLDER [CTEST-OPTION...]
run_suites() {
  local jobs servers
  jobs=$(job_count)
  servers=$(unpacked "${unpacked_servers[@]}")
  SLUICE_TEST_SERVERS=$servers TMPDIR=${TMPDIR:-$(test_folder)} \
    "$root/scripts/with-mysql" --server "$1" "${quick_server_options[@]}" -- \
    ctest --test-dir "$2" --output-on-failure --no-tests=error --parallel $((jobs < 2 ? 2 : jobs)) "${@:3}"
}
