VERSION  ?= $(shell git describe --tags --always --dirty 2>/dev/null || echo dev)
FUZZTIME ?= 15s

GOLANGCI_LINT_VERSION := v2.15.0
SHELL_SCRIPTS         := .ci/run $(wildcard scripts/*.sh)
DRILL                 := go run ./cmd/drill -keyward ./keyward $(if $(SEED),-seed $(SEED)) $(if $(ONLY),-only $(ONLY))

.PHONY: help build run test lint alerts examples fuzz drill drill-short bench

help: ## List the targets
	@awk -F ':.*## ' '/^[a-z-]+:.*## / { printf "  make %-12s %s\n", $$1, $$2 }' $(MAKEFILE_LIST)

build: ## Build ./keyward
	go build -ldflags '-X main.version=$(VERSION)' -o keyward ./cmd/api

run: build ## Start Keyward with its own Postgres and Redis
	./keyward dev

test: ## Run all tests, installing Postgres, Redis and Chromium if they are missing
	@scripts/need.sh postgres redis cc chromium
	go test -race -parallel 8 ./...

lint: bin/golangci-lint ## Check formatting, and lint the Go and the shell
	@scripts/need.sh shellcheck
	@unformatted=$$(gofmt -l api cmd examples/go internal migrations) && test -z "$$unformatted" || { echo "Run gofmt -w on: $$unformatted"; exit 1; }
	go vet ./...
	bin/golangci-lint run
	shellcheck $(SHELL_SCRIPTS)

alerts: ## Check and test the Prometheus alert rules
	@scripts/need.sh promtool
	promtool check rules deploy/alerts.yml
	promtool test rules deploy/alerts_test.yml

examples: build ## Lint the examples, and run them against a fresh server
	@scripts/need.sh postgres node curl
	cd examples && npm ci --no-audit --no-fund && npm run lint
	scripts/examples.sh ./keyward

fuzz: ## Fuzz the domain and cursor parsers, for FUZZTIME each
	go test ./internal/license -run '^$$' -fuzz '^FuzzNormalizeDomain$$' -fuzztime $(FUZZTIME)
	go test ./internal/cursor -run '^$$' -fuzz '^FuzzParseCursor$$' -fuzztime $(FUZZTIME)

drill: build ## Break each part under load, and check the bill and the answers; takes SEED= and ONLY=
	@scripts/need.sh postgres redis
	$(DRILL)

drill-short: build ## The drill in about a minute, enforcing only counts, as CI runs it
	@scripts/need.sh postgres redis
	$(DRILL) -short

bench: build ## Measure against bare net/http and nginx, in about ten minutes; takes ONLY=
	@scripts/need.sh postgres redis wrk nginx
	go run ./cmd/bench -keyward ./keyward $(if $(ONLY),-only $(ONLY))

bin/golangci-lint:
	GOBIN="$(CURDIR)/bin" go install github.com/golangci/golangci-lint/v2/cmd/golangci-lint@$(GOLANGCI_LINT_VERSION)
