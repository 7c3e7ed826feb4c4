#!/usr/bin/env bash
# Installs the real programs that the tests run against: system packages, then Kafka and a small model into .cache/.
set -euo pipefail

missing=()
for need in java:default-jre-headless mvn:maven promtool:prometheus chromium:chromium openssl:openssl \
    systemd-analyze:systemd ngircd:ngircd; do
    command -v "${need%:*}" >/dev/null || missing+=("${need#*:}")
done

if ((${#missing[@]})); then
    if ! command -v apt-get >/dev/null; then
        echo "The tests need these on the PATH: ${missing[*]}" >&2
        exit 1
    fi
    as_root=$([ "$(id -u)" = 0 ] || echo sudo)
    echo "Installing ${missing[*]}"
    $as_root apt-get update -qq
    $as_root env DEBIAN_FRONTEND=noninteractive apt-get install -qq --no-install-recommends "${missing[@]}" >/dev/null
fi

.venv/bin/python -m tests.support.kafka
.venv/bin/python -m tests.support.llama
