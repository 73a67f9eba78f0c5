#!/usr/bin/env bash
# Usage: scripts/check-release.sh VERSION
#
# Installs Keyward in the two ways that the README gives, from this machine's
# archive in dist/ and from a clone of HEAD, and issues a license with each.
# Then installs each client library from its archive, and checks licenses with it.
set -euo pipefail
cd "$(dirname "$0")/.."
version=$1
dir=$(mktemp -d)
trap 'rm -rf "$dir"' EXIT

fail() { echo "FAIL $*" >&2; exit 1; }

# issues WHAT KEYWARD
issues() {
  [[ $("$2" version) == "keyward $version" ]] || fail "$1 has another version than $version"
  [[ $(go version -m "$2") == *CGO_ENABLED=0* ]] || fail "$1 is not static"
  # shellcheck disable=SC2016 # with-dev.sh sets the variables
  scripts/with-dev.sh "$2" sh -c 'curl -fsS "$KEYWARD_URL/api/licenses" -H "Authorization: Bearer $KEYWARD_TOKEN" -d "$0"' \
    '{"name": "Installed"}' | grep '"id":"lic_' >/dev/null || fail "$1 issued no license"
  echo "ok   $1 issues a license"
}

(cd dist && shasum -a 256 --check SHA256SUMS)
tar -xzf "dist/keyward_${version}_$(go env GOOS)_$(go env GOARCH).tar.gz" -C "$dir" --strip-components 1
grep -q '^Mozilla Public License' "$dir/THIRD_PARTY_NOTICES.txt" || fail "the notices lack River's license"
issues "the archive's binary" "$dir/keyward"

git -c advice.detachedHead=false clone --quiet "file://$PWD" "$dir/clone"
GOBIN="$dir/my bin" make --no-print-directory -C "$dir/clone" install VERSION="$version"
rm -rf "$dir/clone"
issues "the clone's binary" "$dir/my bin/keyward"

mkdir "$dir"/{go,go/keyward,js,php}
cp clients/go/example/main.go "$dir/go"
cp clients/js/example.js "$dir/js"
tar -xzf "dist/keyward-client-go_$version.tar.gz" -C "$dir/go/keyward" --strip-components 1
tar -xzf "dist/keyward-client-php_$version.tar.gz" -C "$dir/php" --strip-components 1
(cd "$dir/go" && go mod init product && go mod edit -replace keyward/clients/go=./keyward && go mod tidy && go build -o example)
echo '{"type": "module"}' >"$dir/js/package.json"
npm install --prefix "$dir/js" --no-audit --no-fund --ignore-scripts "$PWD/dist/keyward-client-js_$version.tar.gz"
PUBLIC_RATE=10000 scripts/with-dev.sh "$dir/keyward" scripts/clients.sh "$dir/go/example" "$dir/js/example.js" "$dir/php/example.php"
