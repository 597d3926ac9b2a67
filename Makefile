# Each target first installs what it needs and this machine lacks: see docs/install.md.

.PHONY: build demo test install bench

build:
	@bash scripts/with.sh build env CGO_ENABLED=0 go build -o bin/dredge ./cmd/dredge

demo: build
	@bash scripts/with.sh run bin/dredge demo

test:
	@bash scripts/with.sh test bash scripts/test.sh

install:
	@bash scripts/with.sh run bash scripts/install.sh

bench: build
	@bash scripts/with.sh run go run ./bench
