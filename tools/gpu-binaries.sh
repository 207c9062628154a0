#!/usr/bin/env bash
# Builds test binaries, and a script that runs them on a GPU host without Go.
# Usage: tools/gpu-binaries.sh FOLDER PACKAGE...   (see `make gpu-binaries`)
set -euo pipefail
out=$1
shift
go=${GO:-go}
module=$("$go" list -m)

mkdir -p "$out"
rm -f "$out"/*.test
for package in "$@"; do
  name=${package#"$module"/}
  "$go" test -c -ldflags=-s -o "$out/${name//\//+}.test" "$package"
done

cat >"$out/run" <<'SCRIPT'
#!/usr/bin/env bash
# Runs every test binary beside this script, and fails without a GPU. Arguments,
# such as -test.v or -test.run=NAME, go to each. Started from the root of a
# checkout, each binary runs in its package's folder, as under `go test`.
export QRLAB_REQUIRE_GPU=1
status=0
for binary in "$(cd "$(dirname "$0")" && pwd)"/*.test; do
  package=$(basename "$binary" .test | tr + /)
  echo "== $package"
  (if [[ -d $package ]]; then cd "$package"; fi && "$binary" "$@") || status=1
done
exit $status
SCRIPT
chmod +x "$out/run"
echo "Copy $out to the GPU host and start its 'run'."
