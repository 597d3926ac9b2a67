#!/usr/bin/env bash
# Usage: deploy/up.sh [OPTION...]
#
# Builds the image and starts Redis, MinIO and the workers. The options are those of
# `docker compose up`, such as --scale worker=8. Running it again keeps the passwords and the data.
set -euo pipefail
cd "$(dirname "$0")"

if ! docker compose version >/dev/null 2>&1; then
	echo "up: this needs Docker with its Compose plugin, version 2 or later" >&2
	exit 1
fi

umask 077
touch .env
for name in REDIS_PASSWORD MINIO_PASSWORD; do
	grep -q "^$name=." .env && continue
	# The file may have been edited, and its last line left open.
	[ -z "$(tail -c 1 .env)" ] || echo >>.env
	# Hexadecimal needs no escaping in a URL.
	echo "$name=$(od -An -N24 -tx1 /dev/urandom | tr -d ' \n')" >>.env
	echo "up: made $name in $PWD/.env" >&2
done
[ -e secrets.env ] || echo "# For recipes that sign in, a line each: DREDGE_SECRET_PASSWORD='...'" >secrets.env

docker compose up --build --detach --wait "$@"

cat <<EOF
Dredge is up. From the folder that holds your recipe:

  docker compose -f "$PWD/compose.yaml" run --rm dredge harvest museum.yaml

MinIO's console is at http://$(docker compose port minio 9001); the user is dredge, and the password is in $PWD/.env.
EOF
