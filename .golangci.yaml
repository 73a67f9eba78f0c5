version: "2"

run:
  tests: true

linters:
  default: standard
  enable:
    - bidichk
    - bodyclose
    - copyloopvar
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
