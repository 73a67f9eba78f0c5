VERSION   ?= $(shell git describe --tags --always --dirty 2>/dev/null || echo dev)
PLATFORMS ?= linux/amd64 linux/arm64 darwin/amd64 darwin/arm64
FUZZTIME  ?= 15s

GOLANGCI_LINT_VERSION := 2.12.2
SHELL_SCRIPTS         := .ci/run $(wildcard scripts/*.sh)
INSTALL_DIR            = $(or $(GOBIN),$(shell go env GOBIN),$(shell go env GOPATH | cut -d: -f1)/bin)
DRILL                 := go run ./cmd/drill -keyward ./keyward $(if $(SEED),-seed $(SEED)) $(if $(ONLY),-only $(ONLY)) $(if $(CREATES),-creates $(CREATES))

.PHONY: help build run install dist test lint check-deploy check-release clients examples fuzz drill drill-short bench

help: ## List the targets
	@awk -F ':.*## ' '/^[a-z-]+:.*## / { printf "  make %-14s %s\n", $$1, $$2 }' $(MAKEFILE_LIST)

build: ## Build ./keyward
	go build -ldflags '-X main.version=$(VERSION)' -o keyward ./cmd/api

run: build ## Start Keyward with its own Postgres and Redis
	./keyward dev

# `go install` would name the binary after its directory, api.
install: ## Install a static keyward in GOBIN, or else in GOPATH/bin
	CGO_ENABLED=0 go build -trimpath -ldflags '-s -w -X main.version=$(VERSION)' -o "$(INSTALL_DIR)/keyward" ./cmd/api

dist: clients/js/node_modules ## Build release archives, the client libraries and their checksums in dist/; takes VERSION= and PLATFORMS=
	scripts/dist.sh $(VERSION) $(PLATFORMS)

# Many tests wait more than they work, so more run at once than there are cores. `make lint` runs vet.
# With AVX2 the race detector links and runs faster; x86 chips without it need GOAMD64=v1.
test: export GOAMD64 ?= v3
test: ## Run all tests, installing Postgres, Redis and Chromium if they are missing
	@scripts/need.sh postgres redis cc chromium
	GOGC=400 GORACE=atexit_sleep_ms=0 go test -race -vet=off -parallel 4 ./...

# The linter's cache names files by their full path. Shared between checkouts, it
# replays one's findings in another, where it cannot see the comments that excuse them.
lint: export GOLANGCI_LINT_CACHE := $(CURDIR)/bin/.lint-cache
lint: bin/golangci-lint ## Check formatting, and lint the Go and the shell
	@scripts/need.sh shellcheck
	@unformatted=$$(gofmt -l api clients/conformance clients/go cmd internal migrations) && test -z "$$unformatted" || { echo "Run gofmt -w on: $$unformatted"; exit 1; }
	go vet ./...
	bin/golangci-lint run
	cd clients/go && ../../bin/golangci-lint run
	shellcheck $(SHELL_SCRIPTS)

check-deploy: ## Validate docker-compose.yml, and test the Prometheus alert rules
	@scripts/need.sh compose promtool
	ENCRYPTION_KEYS=unused docker-compose config --quiet
	promtool check rules deploy/alerts.yml
	promtool test rules deploy/alerts_test.yml

check-release: dist ## Install from an archive and from a clone, and use each client library from its package
	@scripts/need.sh postgres curl jq php
	scripts/check-release.sh $(VERSION)

# Checks in three languages at once would pass the default limit for an address.
clients: build clients/js/node_modules ## Lint and test the client libraries, and run each against a fresh server
	@scripts/need.sh postgres curl jq php php-intl phpcs
	cd clients/go && go test -count=1 . && go build -o ../../bin/example ./example
	cd clients/js && npm run lint && npm test && npm run build
	cd clients/php && phpcs && php test.php
	PUBLIC_RATE=10000 scripts/with-dev.sh "$(CURDIR)/keyward" scripts/clients.sh bin/example clients/js/example.js clients/php/example.php

examples: build ## Lint the OpenAPI file and the example, and run it and the manual against a fresh server
	@scripts/need.sh postgres node curl jq
	cd examples && npm ci --no-audit --no-fund --ignore-scripts && REDOCLY_SUPPRESS_UPDATE_NOTICE=true npm run lint
	scripts/with-dev.sh "$(CURDIR)/keyward" npm --prefix examples run --silent lifecycle
	scripts/with-dev.sh "$(CURDIR)/keyward" scripts/manual.sh docs/licensing.md docs/plans.md docs/stripe.md docs/statamic.md docs/keygen.md
	scripts/with-dev.sh "$(CURDIR)/keyward" scripts/manual.sh docs/first-sale.md

fuzz: ## Fuzz the domain and cursor parsers, for FUZZTIME each
	go test ./internal/license -run '^$$' -fuzz '^FuzzNormalizeDomain$$' -fuzztime $(FUZZTIME)
	go test ./internal/field/cursor -run '^$$' -fuzz '^FuzzParseCursor$$' -fuzztime $(FUZZTIME)

drill: build ## Break each part under load, and check the bill and the answers; takes SEED=, ONLY= and CREATES=
	@scripts/need.sh postgres redis pgbouncer
	$(DRILL)

drill-short: build ## The drill in under three minutes, enforcing only counts, as CI runs it
	@scripts/need.sh postgres redis pgbouncer
	$(DRILL) -short

bench: build ## Measure against bare net/http and nginx, in about half an hour; ONLY=shipped takes five minutes
	@scripts/need.sh postgres redis wrk nginx
	go run ./cmd/bench -keyward ./keyward $(if $(ONLY),-only $(ONLY))

clients/js/node_modules: clients/js/package-lock.json
	@scripts/need.sh node
	cd clients/js && npm ci --no-audit --no-fund --ignore-scripts
	@touch $@

# A ready build saves minutes of compiling.
bin/golangci-lint:
	micromamba create -y -q -p "$(CURDIR)/bin/.lint" -c conda-forge golangci-lint=$(GOLANGCI_LINT_VERSION) 2>/dev/null && ln -s .lint/bin/golangci-lint $@ || \
		GOBIN="$(CURDIR)/bin" go install github.com/golangci/golangci-lint/v2/cmd/golangci-lint@v$(GOLANGCI_LINT_VERSION)
