#!/usr/bin/env bash
# Usage: scripts/with-dev.sh KEYWARD scripts/clients.sh GO-EXAMPLE EXAMPLE.JS EXAMPLE.PHP
#
# Takes each client library's example through the life of a license, on a real server.
set -euo pipefail

dir=$(mktemp -d)
trap 'rm -rf "$dir"' EXIT

vendor() { curl -fsS -H "Authorization: Bearer $KEYWARD_TOKEN" "$KEYWARD_URL/api/$1" "${@:2}"; }
sell() { vendor licenses -d "{\"name\": \"A customer\", \"plan\": \"$1\"}" | jq -r .data.key; }
fail() { echo "FAIL $language: $*" >&2; exit 1; }

# on MACHINE ARGUMENT... replaces the shell with the example.
on() { FINGERPRINT=$language-$1 LICENSE_FILE=$dir/$language/$1.json exec "${example[@]}" "${@:2}"; }

# expect STATUS MACHINE ARGUMENT...
expect() {
  local output
  output=$(on "${@:2}" 2>&1) || fail "$3 on $2: $output"
  [[ ${output%%:*} == "$1" ]] || fail "$3 on $2: want '$1', got '$output'"
}

lifecycle() {
  local key first
  key=$(sell single)
  expect 'no_license online' desk check
  expect 'valid online' desk activate "$(tr 'A-Z-' 'a-z ' <<<"$key")"
  expect 'activation_limit online' laptop activate "$key"
  KEYWARD_URL=$KEYWARD_URL/moved expect 'valid offline' desk check
  vendor "licenses/$key/suspend" -X POST >/dev/null
  expect 'suspended online' desk check
  KEYWARD_URL=$KEYWARD_URL/moved expect 'suspended offline' desk check
  vendor "licenses/$key/reinstate" -X POST >/dev/null
  expect 'valid online' desk check
  curl -fsS "$KEYWARD_URL/api/deactivate" -d "{\"consumer\": \"$KEYWARD_CONSUMER\", \"key\": \"$key\", \"fingerprint\": \"$language-desk\"}"
  expect 'not_activated online' desk check
  expect 'valid online' desk activate "$key"
  expect '' desk deactivate
  expect 'valid online' laptop activate "$key"
  KEYWARD_PRODUCT=editor expect 'product_mismatch online' laptop check
  KEYWARD_URL=$KEYWARD_URL/moved expect 'valid offline' laptop check
  KEYWARD_PRODUCT=editor expect 'valid online' newcomer trial try

  # A second key frees the first key's seat.
  first=$(sell single)
  expect 'valid online' newcomer activate "$first"
  expect 'valid online' newcomer activate "$(sell single)"
  expect 'valid online' heir activate "$first"

  curl -fsS "$KEYWARD_URL/api/certificate" -d "{\"consumer\": \"$KEYWARD_CONSUMER\", \"key\": \"$key\", \"fingerprint\": \"$language-laptop\"}" |
    jq -r .data.certificate | fold -w 72 | iconv -f UTF-8 -t UTF-16 >"$dir/$language.txt"
  expect 'valid offline' laptop install "$key" "$dir/$language.txt"
  expect 'fingerprint_mismatch offline' desk install "$key" "$dir/$language.txt"

  vendor "licenses/$key" -X DELETE
  expect '' laptop deactivate
  expect 'no_license online' laptop check
}

# The seat must outlast its lease while it is held, and lapse once it is not.
# So does a fixed seat whose license joins a floating plan, and a check then takes it again.
floating() {
  local key moved
  moved=$(sell single)
  expect 'valid online' mover activate "$moved"
  vendor "licenses/$moved" -X PATCH -d '{"plan": "floating"}' >/dev/null
  key=$(sell floating)
  expect 'valid online' first activate "$key"
  on first hold >"$dir/$language.log" 2>&1 &
  holder=$!
  trap 'kill "$holder"' EXIT
  until [[ -s $dir/$language.log ]]; do kill -0 "$holder" && sleep 0.1; done
  sleep $((lease + 1))
  expect 'activation_limit online' second activate "$key"
  trap - EXIT
  kill "$holder"
  wait "$holder" || true
  sleep $((lease + 1))
  expect 'valid online' second activate "$key"
  expect 'activation_limit online' first check
  expect '' second release
  expect 'valid online' first check
  expect '' first release
  expect 'valid online' second check
  expect 'valid online' mover check
}

lease=6
vendor plans -d '{"code": "single", "name": "One machine", "max_activations": 1}' >/dev/null
vendor plans -d '{"code": "try", "name": "Trial", "product": "editor", "duration": "P14D", "trial": true}' >/dev/null
vendor plans -d "{\"code\": \"floating\", \"name\": \"One at a time\", \"max_activations\": 1, \"seat_lease\": \"PT${lease}S\"}" >/dev/null
KEYWARD_PUBLIC_KEYS=$(curl -fsS "$KEYWARD_URL/.well-known/jwks.json?consumer=$KEYWARD_CONSUMER")
export KEYWARD_PUBLIC_KEYS KEYWARD_PRODUCT='*'

runs=()
for language in go js php; do
  case $language in
    go) example=("$1") ;;
    js) example=(node --no-warnings "$2") ;;
    php) example=(php "$3") ;;
  esac
  (lifecycle; floating; echo "ok   the $language library looks after a license") &
  runs+=($!)
done
failed=0
for run in "${runs[@]}"; do wait "$run" || failed=1; done
exit "$failed"
