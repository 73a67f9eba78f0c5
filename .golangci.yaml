version: "2"

run:
  tests: true

linters:
  default: standard
  enable:
    - bidichk
    - bodyclose
    - copyloopvar
    - depguard
    - durationcheck
    - errname
    - errorlint
    - exhaustive
    - gocheckcompilerdirectives
    - gocritic
    - gosec
    - intrange
    - makezero
    - misspell
    - modernize
    - nilerr
    - nilnesserr
    - nolintlint
    - reassign
    - revive
    - sloglint
    - testifylint
    - thelper
    - unconvert
    - usestdlibvars
    - usetesting
    - wastedassign
  settings:
    depguard:
      # A name that ends in $ is that package alone; any other includes those below it.
      rules:
        base:
          list-mode: lax
          files: ["**/internal/fault/**", "**/internal/field/**", "**/internal/provider/policy/**", "**/internal/observe/stopwatch/**", "!$test"]
          allow: [keyward/internal/fault, keyward/internal/field]
          deny:
            - {pkg: keyward/, desc: see the layers in docs/architecture.md}
        platform:
          list-mode: lax
          files: ["**/internal/platform/**", "!$test"]
          allow: [keyward/internal/fault, keyward/internal/field, keyward/internal/platform, keyward/migrations]
          deny:
            - {pkg: keyward/, desc: see the layers in docs/architecture.md}
        core:
          list-mode: lax
          files: ["**/internal/license/*.go", "**/internal/idempotency/*.go", "!$test"]
          allow: [keyward/internal/fault, keyward/internal/field, keyward/internal/idempotency$]
          deny:
            - {pkg: keyward/, desc: see the layers in docs/architecture.md}
            - {pkg: github.com/jackc, desc: the core knows no store and no protocol}
            - {pkg: github.com/redis, desc: the core knows no store and no protocol}
            - {pkg: net/http, desc: the core knows no store and no protocol}
        event:
          list-mode: lax
          files: ["**/internal/event/*.go", "**/internal/idempotency/*/**", "!$test"]
          allow: [keyward/internal/fault, keyward/internal/field, keyward/internal/platform, keyward/internal/idempotency$]
          deny:
            - {pkg: keyward/, desc: see the layers in docs/architecture.md}
        business:
          list-mode: lax
          files: ["**/internal/consumer/**", "**/internal/event/webhook/**", "**/internal/license/*/**", "!$test"]
          allow: [keyward/internal/fault, keyward/internal/field, keyward/internal/platform, keyward/internal/event$, keyward/internal/consumer$, keyward/internal/license$]
          deny:
            - {pkg: keyward/, desc: see the layers in docs/architecture.md}
        mail:
          list-mode: lax
          files: ["**/internal/mail/**", "!$test"]
          allow: [keyward/internal/fault, keyward/internal/field, keyward/internal/platform, keyward/internal/idempotency, keyward/internal/event$, keyward/internal/consumer$, keyward/internal/license$]
          deny:
            - {pkg: keyward/, desc: see the layers in docs/architecture.md}
        stripe:
          list-mode: lax
          files: ["**/internal/stripe/**", "!$test"]
          allow: [keyward/internal/fault, keyward/internal/field, keyward/internal/platform, keyward/internal/idempotency$, keyward/internal/event$, keyward/internal/consumer$, keyward/internal/license$]
          deny:
            - {pkg: keyward/, desc: see the layers in docs/architecture.md}
        cache:
          list-mode: lax
          files: ["**/internal/cache/**", "!$test"]
          allow: [keyward/internal/fault, keyward/internal/field, keyward/internal/platform, keyward/internal/license$, keyward/internal/observe/stopwatch]
          deny:
            - {pkg: keyward/, desc: see the layers in docs/architecture.md}
        provider:
          list-mode: lax
          files: ["**/internal/provider/**", "!$test"]
          allow: [keyward/internal/fault, keyward/internal/field, keyward/internal/platform, keyward/internal/license$, keyward/internal/idempotency, keyward/internal/event$, keyward/internal/cache, keyward/internal/mail$, keyward/internal/provider, keyward/internal/observe/stopwatch]
          deny:
            - {pkg: keyward/, desc: see the layers in docs/architecture.md}
        secret:
          files: ["**/internal/platform/secret/**", "**/internal/provider/policy/**", "**/internal/app/config/**", "!$test"]
          deny:
            - {pkg: keyward/internal/platform/postgres, desc: config must not bring in the migrations}
        drivers:
          files: ["**/internal/provider/**", "!**/internal/provider/statamic*/**", "!**/internal/provider/keygen*/**", "!$test"]
          deny:
            - {pkg: keyward/internal/provider/keygen, desc: only app names a driver}
            - {pkg: keyward/internal/provider/statamic, desc: only app names a driver}
        config:
          list-mode: lax
          files: ["**/internal/app/config/**", "!$test"]
          allow: [keyward/internal/fault, keyward/internal/field, keyward/internal/platform/secret, keyward/internal/platform/smtp$, keyward/internal/provider/policy]
          deny:
            - {pkg: keyward/, desc: see the layers in docs/architecture.md}
        observe:
          files: ["**/internal/observe/**", "!$test"]
          deny:
            - {pkg: keyward/internal/web, desc: it is what gets observed}
            - {pkg: keyward/internal/app, desc: it wires everything else}
        web:
          files: ["**/internal/web/**", "!$test"]
          deny:
            - {pkg: keyward/internal/app, desc: it wires everything else}
        commands:
          files: ["**/cmd/api/**", "!$test"]
          deny:
            - {pkg: keyward/internal/web/httpapi, desc: commands call use cases and print web/wire}
        binary:
          files: ["**/cmd/api/**", "**/internal/**", "!**/internal/testkit/**", "!$test"]
          deny:
            - {pkg: keyward/internal/testkit, desc: it is not in the binary}
    exhaustive:
      default-signifies-exhaustive: true
    gocritic:
      disabled-checks:
        - mapKey # tests key their cases by input, stray spaces and all
    gosec:
      excludes:
        - G101 # takes every string in a name with "token" for a credential
        - G104 # errcheck's job
        - G204 # the only programs we run are local servers and tools, with our own arguments
    nolintlint:
      require-explanation: true
      require-specific: true
    testifylint:
      disable:
        - require-error # whether a test can go on after a failure is its author's call
    thelper:
      # Closures that are a test's body take t too.
      test:
        begin: false
      tb:
        begin: false
        name: false
  exclusions:
    presets:
      - common-false-positives
      - std-error-handling
    rules:
      # Tests hold made-up secrets and read files that they wrote.
      - path: _test\.go
        linters: [gosec]

formatters:
  enable:
    - goimports
  settings:
    goimports:
      local-prefixes: [keyward]

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
