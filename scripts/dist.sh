#!/usr/bin/env bash
# Usage: scripts/dist.sh VERSION OS/ARCH...
#
# Fills dist/ with an archive for each platform and each client library, and their checksums.
set -euo pipefail
cd "$(dirname "$0")/.."
version=$1

# modules prints the path, version and directory of each module in the binary.
modules() {
  echo "Go $(go env GOVERSION) $(go env GOROOT)"
  go list -deps -f '{{with .Module}}{{if not .Main}}{{.Path}} {{.Version}} {{.Dir}}{{end}}{{end}}' ./cmd/api | sort -u
}

notices() {
  local path release dir files file
  cat <<END
Keyward $version contains the software below, unchanged.

River (github.com/riverqueue/river) is under the Mozilla Public License 2.0. Its source is at
https://github.com/riverqueue/river, in the version that is named below.

The page at /docs is Swagger UI (github.com/swagger-api/swagger-ui), copyright SmartBear Software Inc.,
under the Apache License 2.0, as github.com/swaggest/swgui embeds it.
END
  modules | while read -r path release dir; do
    files=$(cd "$dir" && find . \( -name cmd -o -name testdata \) -prune -o -type f ! -name '*.go' \
      \( -iname 'licen[cs]e*' -o -iname 'copying*' -o -iname 'notice*' -o -iname patents \) -print | sort)
    [[ -n $files ]] || { echo "dist.sh: $path has no license file" >&2; exit 1; }
    for file in $files; do
      printf '\n======== %s %s: %s\n\n' "$path" "$release" "${file#./}"
      cat "$dir/$file"
    done
  done
}

# archive NAME replaces the directory dist/NAME with its archive.
archive() {
  tar -czf "dist/$1.tar.gz" --owner=0 --group=0 --numeric-owner -C dist "$1"
  rm -r "dist/$1"
}

# library LANGUAGE FILE... packs files of a client library.
library() {
  local name=keyward-client-$1_$version
  mkdir "dist/$name"
  (cd "clients/$1" && cp -R "${@:2}" "../../dist/$name")
  cp docs/clients.md "dist/$name/README.md"
  rm -f "dist/$name"/*_test.go
  # npm takes only a semantic version.
  if [[ $1 == js && $version =~ ^v?([0-9]+\.[0-9]+\.[0-9]+(-[0-9A-Za-z.-]+)?)$ ]]; then
    (cd "dist/$name" && npm pkg set version="${BASH_REMATCH[1]}")
  fi
  archive "$name"
}

rm -rf dist clients/js/dist
for platform in "${@:2}"; do
  export CGO_ENABLED=0 GOOS=${platform%/*} GOARCH=${platform#*/}
  name=keyward_${version}_${GOOS}_$GOARCH
  mkdir -p "dist/$name"/{api,deploy}
  make --no-print-directory install VERSION="$version" GOBIN="$PWD/dist/$name"
  notices >"dist/$name/THIRD_PARTY_NOTICES.txt"
  cp -R README.md docs "dist/$name"
  cp api/openapi.yaml "dist/$name/api"
  cp deploy/alerts.yml "dist/$name/deploy"
  archive "$name"
done
npm --prefix clients/js run --silent build
library go .
library js package.json dist
library php Keyward.php example.php
cd dist
shasum -a 256 -- *.tar.gz | tee SHA256SUMS
