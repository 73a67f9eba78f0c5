#!/usr/bin/env bash
# Usage: scripts/with-dev.sh KEYWARD scripts/examples.sh
#
# Runs each program in examples/, and checks what it accepts and what it refuses.
set -euo pipefail

dir=$(mktemp -d)
trap 'rm -rf "$dir"' EXIT
cd "$(dirname "$0")/.."
go build -o "$dir/example" ./examples/go

fail() { echo "FAIL $*" >&2; exit 1; }

# api TOKEN PATH [CURL-ARGUMENT...]
api() { curl -fsS -H "Authorization: Bearer $1" "$KEYWARD_URL$2" "${@:3}"; }

# pick FIELD prints a field of the data in the answer on stdin.
pick() { node -p "JSON.parse(fs.readFileSync(0)).data.$1"; }

# expect WHAT STATUS PATTERN [FLAG...] runs the example; a flag overrides the good value.
expect() {
  local output status=0
  output=$("${example[@]}" --consumer "$consumer" --key "$key" --domain shop.example.com --fingerprint laptop \
    --jwks "$dir/jwks.json" --certificate "$dir/$language.jwt" "${@:4}" 2>&1) || status=$?
  [[ $status == "$2" && $output =~ $3 ]] || fail "$language $1: exit $status: $output"
  echo "ok   $language $1"
}

# tamper raises a quota in the certificate on stdin, and keeps its signature.
tamper() {
  node -e '
    const [header, payload, signature] = fs.readFileSync(0, "utf8").split(".");
    const claims = JSON.parse(Buffer.from(payload, "base64url"));
    claims.entitlements.projects++;
    process.stdout.write([header, Buffer.from(JSON.stringify(claims)).toString("base64url"), signature].join("."));'
}

consumer=$(api "$KEYWARD_TOKEN" /api/me | pick id)
other=$(api "$KEYWARD_SIMULATOR_TOKEN" /api/me | pick id)
curl -fsS "$KEYWARD_URL/.well-known/jwks.json" -o "$dir/jwks.json"

for language in go js; do
  case $language in
    go) example=("$dir/example") ;;
    js) example=(node examples/js/main.js) ;;
  esac
  key=$(api "$KEYWARD_TOKEN" /api/licenses \
    -d '{"name": "Example", "domain": "example.com", "max_activations": 1, "entitlements": {"projects": 5}}' | pick key)

  expect "activates online" 0 '^licensed: lic_.*"projects":5' --url "$KEYWARD_URL"
  expect "verifies offline" 0 '^licensed: lic_.*"projects":5'
  expect "ignores a line end" 0 ^licensed --key "$key"$'\n' --fingerprint $'laptop\n'
  expect "refuses a second seat" 1 activation_limit --url "$KEYWARD_URL" --fingerprint desktop
  expect "refuses another consumer online" 1 not_found --url "$KEYWARD_URL" --consumer "$other"
  expect "refuses another consumer's audience" 1 aud --consumer "$other"
  expect "refuses another key" 1 'another key' --key ANOTHER-KEY
  expect "refuses another domain" 1 'another domain' --domain notexample.com
  expect "refuses another fingerprint" 1 'another fingerprint' --fingerprint desktop
  tamper <"$dir/$language.jwt" >"$dir/tampered.jwt"
  expect "refuses a tampered certificate" 1 signature --certificate "$dir/tampered.jwt"
done

npm --prefix examples run --silent lifecycle
echo "ok   ts runs the life of a license"
