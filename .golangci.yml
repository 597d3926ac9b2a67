version: "2"

run:
  tests: true

linters:
  default: standard
  enable:
    - bodyclose
    - durationcheck
    - errorlint
    - misspell # no locale is set, so British and American spellings both pass
    - nolintlint
    - rowserrcheck
    - unconvert
  settings:
    nolintlint:
      require-explanation: true
      require-specific: true
  exclusions:
    presets:
      - std-error-handling

formatters:
  enable:
    - gofmt

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
