#!/usr/bin/env bash
# Installs dredge in Go's folder for programs, and says where that is.
set -euo pipefail
cd "$(dirname "$0")/.."

CGO_ENABLED=0 go install ./cmd/dredge
target=$(go list -f '{{.Target}}' ./cmd/dredge)
echo "Installed $target"
case :$PATH: in
*:"${target%/*}":*) ;;
*) echo "To run it as \"dredge\", add ${target%/*} to your PATH." ;;
esac
