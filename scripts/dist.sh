#!/usr/bin/env bash
# Usage: scripts/dist.sh VERSION OS/ARCH...
#
# Fills dist/ with an archive for each platform, and their checksums.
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

rm -rf dist
for platform in "${@:2}"; do
  export CGO_ENABLED=0 GOOS=${platform%/*} GOARCH=${platform#*/}
  name=keyward_${version}_${GOOS}_$GOARCH
  mkdir -p "dist/$name"/{api,deploy}
  make --no-print-directory install VERSION="$version" GOBIN="$PWD/dist/$name"
  notices >"dist/$name/THIRD_PARTY_NOTICES.txt"
  cp -R README.md docs "dist/$name"
  cp api/openapi.yaml "dist/$name/api"
  cp deploy/alerts.yml "dist/$name/deploy"
  tar -czf "dist/$name.tar.gz" --owner=0 --group=0 --numeric-owner -C dist "$name"
  rm -r "dist/$name"
done
cd dist
shasum -a 256 -- *.tar.gz | tee SHA256SUMS
