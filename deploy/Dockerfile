# Build from the repository's root: docker build -f deploy/Dockerfile -t dredge .
# Podman needs --format docker, or it drops the health check.

# Any image with Go 1.26, and any Debian that has the package chromium-headless-shell.
ARG GO_IMAGE=golang:1.26-bookworm
ARG BASE_IMAGE=debian:bookworm-slim

FROM ${BASE_IMAGE} AS runtime
# Versions are not pinned: Debian withdraws each Chromium as the next security release comes out.
RUN apt-get update \
 && DEBIAN_FRONTEND=noninteractive apt-get install --yes --no-install-recommends \
      ca-certificates chromium-headless-shell fontconfig tini tzdata \
      fonts-liberation fonts-noto-cjk fonts-noto-color-emoji fonts-noto-core \
 && apt-get clean \
 && rm -rf /var/lib/apt/lists/* \
 && fc-cache --system-only \
 && groupadd --gid 10001 dredge \
 && useradd --uid 10001 --gid dredge --home-dir /tmp --no-create-home --shell /usr/sbin/nologin dredge \
 && install -d -o dredge -g dredge /work

FROM ${GO_IMAGE} AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
RUN CGO_ENABLED=0 go build -trimpath -ldflags=-s -o /dredge ./cmd/dredge

FROM runtime
COPY LICENSE /usr/local/share/doc/dredge/LICENSE
COPY --from=build /dredge /usr/local/bin/dredge
# Chrome's sandbox cannot run as root. A number, so that Kubernetes can check runAsNonRoot.
USER 10001:10001
# A worker writes nowhere but /tmp, so the rest can be read-only.
ENV HOME=/tmp DREDGE_LISTEN=127.0.0.1:9464 DREDGE_LOG_FORMAT=json
WORKDIR /work
HEALTHCHECK --interval=15s --timeout=5s --start-period=30s --retries=4 CMD ["dredge", "health"]
# tini reaps the processes that Chrome orphans. It signals dredge alone, so Chrome lives to finish the jobs in hand.
ENTRYPOINT ["tini", "--", "dredge"]
CMD ["worker"]
