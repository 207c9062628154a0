#!/usr/bin/env bash
# Builds a release archive for each platform in dist/, and their checksums.
# Usage: tools/dist.sh VERSION OS/ARCH...   (see `make dist`)
set -euo pipefail
version=$1
shift
go=${GO:-go}
stage=$(mktemp -d)
trap 'rm -rf "$stage"' EXIT

mkdir -p dist "$stage/completions"
"$go" build -o "$stage/qrlab" ./cmd/qrlab
for shell in bash zsh fish powershell; do
  "$stage/qrlab" completion $shell >"$stage/completions/qrlab.${shell/powershell/ps1}"
done

archives=()
for platform in "$@"; do
  name=qrlab-$version-${platform/\//-}
  GOOS=${platform%/*} GOARCH=${platform#*/} CGO_ENABLED=0 \
    "$go" build -trimpath -ldflags "-s -X main.release=$version" -o "$stage/$name/" ./cmd/qrlab
  cp -R LICENSE README.md docs "$stage/completions" "$stage/$name/"
  tar -C "$stage" -czf "dist/$name.tar.gz" "$name" # Windows has had tar since 2018
  archives+=("$name.tar.gz")
done

cd dist
if command -v sha256sum >/dev/null; then sha256sum "${archives[@]}"; else shasum -a 256 "${archives[@]}"; fi | tee SHA256SUMS
