#!/usr/bin/env bash
# Refreshes what the repository keeps from a GPU. It needs Go, but not make or Jupyter.
#
#   record.sh [STAGE...]   in the order given; by default all three:
#     data        runs the course's studies on the GPU into plots/data
#     data:NAME   runs one of them
#     notebooks   runs the notebooks and saves their outputs in place
#     figures     draws plots/figures from plots/data; this one needs no GPU
set -euo pipefail
cd "$(dirname "$0")/.."
export CGO_ENABLED=0
[ $# -gt 0 ] || set -- data notebooks figures

for stage; do
  start=$SECONDS
  case $stage in
    data) go run ./notebooks/record data ;;
    data:*) go run ./notebooks/record data "${stage#data:}" ;;
    figures) go run ./notebooks/record figures ;;
    notebooks)
      go build -o bin/ ./cmd/qrlab
      bin/qrlab info --device cuda >/dev/null
      go build ./notebooks/... ./qrlib/... # once, rather than in every kernel at the same time
      # The notebooks show the studies just recorded, and take turns for what they time themselves.
      mkdir -p build
      QRLAB_RECORDED=1 QRLAB_TURNS=$PWD/build/gpu.lock \
        bin/qrlab notebook run notebooks/*.ipynb notebooks/solutions/*.ipynb \
        --device cuda --in-place --parallel "${PARALLEL:-$(getconf _NPROCESSORS_ONLN)}" -o build/notebooks
      ;;
    *)
      echo "unknown stage '$stage'; choose data, data:NAME, notebooks or figures" >&2
      exit 2
      ;;
  esac
  echo "$stage took $((SECONDS - start)) s"
done
