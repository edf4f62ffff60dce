version: "2"
run:
  build-tags: [lab, tools, real]
  timeout: 20m
linters:
  default: standard
  enable:
    - bodyclose
    - copyloopvar
    - errorlint
    - lll
    - misspell
    - nolintlint
    - revive
    - unconvert
    - usestdlibvars
  exclusions:
    presets: [std-error-handling]
  settings:
    errcheck:
      # These return their receiver, or a refusal to read further, and cannot fail.
      exclude-functions:
        - (*github.com/unseat/unseat/internal/model/op.Refusal).Because
        - (*github.com/unseat/unseat/internal/model/op.Refusal).Then
        - (github.com/unseat/unseat/internal/testing/e2e.ending).refused
        - (github.com/unseat/unseat/internal/testing/e2e.advice).says
    nolintlint:
      require-explanation: true
      require-specific: true
formatters:
  enable: [gofmt]
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
