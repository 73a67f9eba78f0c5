#!/usr/bin/env bash
# Usage: scripts/need.sh NAME...
#
# Installs whichever of the named programs are missing, with apt-get or
# Homebrew. Where it cannot, it says what to install and fails.
set -euo pipefail

# describe NAME sets program, apt_package and brew_package. Add programs here.
describe() {
  case $1 in
    postgres)   program=postgres     apt_package=postgresql   brew_package=postgresql@17 ;;
    redis)      program=redis-server apt_package=redis-server brew_package=redis ;;
    pgbouncer)  program=pgbouncer    apt_package=pgbouncer    brew_package=pgbouncer ;;
    shellcheck) program=shellcheck   apt_package=shellcheck   brew_package=shellcheck ;;
    promtool)   program=promtool     apt_package=prometheus   brew_package=prometheus ;;
    wrk)        program=wrk          apt_package=wrk          brew_package=wrk ;;
    nginx)      program=nginx        apt_package=nginx-light  brew_package=nginx ;;
    curl)       program=curl         apt_package=curl         brew_package=curl ;;
    jq)         program=jq           apt_package=jq           brew_package=jq ;;
    chromium)   program=chromium     apt_package=chromium     brew_package=chromium ;;
    compose)    program=docker-compose apt_package=docker-compose brew_package=docker-compose ;;
    php)        program=php          apt_package=php-cli      brew_package=php ;;
    php-intl)   program=php-intl     apt_package=php-intl     brew_package=php ;;
    phpcs)      program=phpcs        apt_package=php-codesniffer brew_package=php-code-sniffer ;;
    # Debian's npm brings node with it.
    node)       program=npm          apt_package=npm          brew_package=node ;;
    # The race detector needs a C compiler.
    cc)         program=cc           apt_package=build-essential brew_package=gcc ;;
    *) echo "need.sh: unknown program '$1'" >&2; exit 2 ;;
  esac
}

on_path() { command -v "$1" >/dev/null; }

# Postgres packages stay off PATH; internal/app/devstack looks in the same places.
installed() {
  on_path "$1" ||
    [[ $1 == pgbouncer && -x /usr/sbin/pgbouncer ]] ||
    { [[ $1 == php-intl ]] && php --ri intl >/dev/null 2>&1; } ||
    { [[ $1 == chromium ]] && { on_path chromium-headless-shell || on_path chromium-browser || on_path google-chrome; }; } ||
    compgen -G "/usr/lib/postgresql/*/bin/$1" >/dev/null ||
    compgen -G "/opt/homebrew/opt/postgresql*/bin/$1" >/dev/null ||
    compgen -G "/usr/local/opt/postgresql*/bin/$1" >/dev/null
}

as_root() {
  if ((EUID == 0)); then "$@"; else sudo "$@"; fi
}

# Installing the prometheus package would start a server on 9090, which is
# Keyward's OPS_ADDR. Newer releases have promtool in a package of its own.
unpack_promtool() (
  dir=$(mktemp -d) && trap 'rm -rf "$dir"' EXIT && cd "$dir" &&
    { apt-get download -qq promtool 2>/dev/null || apt-get download -qq prometheus; } &&
    dpkg-deb --extract ./*.deb . &&
    as_root install usr/bin/promtool /usr/local/bin/
)

apt_install() {
  local package
  for package in "$@"; do
    # Without a browser's windows, Chromium does the same tests in half the time.
    if [[ $package == chromium ]] && apt-cache show chromium-headless-shell &>/dev/null; then
      package=chromium-headless-shell
    fi
    if [[ $package == prometheus ]]; then
      unpack_promtool
    else
      as_root env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "$package"
    fi || return
  done
}

install_missing() {
  if on_path apt-get; then
    # One unreachable source fails the update, yet the install may still work.
    as_root apt-get update -qq || true
    apt_install "${apt_packages[@]}"
  elif on_path brew; then
    brew install "${brew_packages[@]}"
  else
    return 1
  fi
}

missing=() apt_packages=() brew_packages=()
for name in "$@"; do
  describe "$name"
  if ! installed "$program"; then
    missing+=("$program")
    apt_packages+=("$apt_package")
    brew_packages+=("$brew_package")
  fi
done
((${#missing[@]} > 0)) || exit 0

echo "Installing what is missing: ${missing[*]}" >&2
if ! install_missing; then
  cat >&2 <<EOF
Could not install: ${missing[*]}. Install by hand, then try again.
  Debian, Ubuntu:  sudo apt-get install ${apt_packages[*]}
  macOS:           brew install ${brew_packages[*]}
EOF
  exit 1
fi
