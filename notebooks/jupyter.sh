#!/usr/bin/env bash
# Runs Jupyter with the GoNB kernel ready. Whatever it installs goes under .env/
# in this checkout, and never into the user's own Jupyter.
#
#   jupyter.sh lab [FLAG...]   JupyterLab, on loopback, with its token
#   jupyter.sh site FOLDER     the course as HTML that needs no network
#   jupyter.sh run COMMAND...  any command, with all of these on the PATH
set -euo pipefail
cd "$(dirname "$0")/.."
root=$PWD
own=$root/.env
go=${GO:-go}
export CGO_ENABLED=0

say() { echo "$*" >&2; }
have() { command -v "$1" >/dev/null; }

# Whether the PATH has a Jupyter with these subcommands.
have_jupyter() {
  have jupyter || return
  for subcommand; do have "jupyter-$subcommand" || return; done
}

# Installs Jupyter with the first of these tools that is present and succeeds.
create_environment() {
  local prefix=$own/jupyter packages=(jupyterlab nbconvert nbformat) tool
  for tool in micromamba conda uv python3; do
    have $tool || continue
    say "Installing Jupyter in .env/jupyter with $tool. This happens once."
    rm -rf "$prefix"
    case $tool in
      micromamba | conda) $tool create --quiet --yes --prefix "$prefix" --override-channels --channel conda-forge "${packages[@]}" ;;
      uv) uv venv --quiet "$prefix" && uv pip install --quiet --python "$prefix/bin/python" "${packages[@]}" ;;
      python3) python3 -m venv "$prefix" && "$prefix/bin/pip" install --quiet "${packages[@]}" ;;
    esac >&2 && touch "$prefix/complete" && return
    say "$tool could not install it."
  done
  rm -rf "$prefix"
  say "Jupyter is missing, and none of micromamba, conda, uv and python3 could install it."
  say "Install ${packages[*]}, or run the notebooks without Jupyter: make notebooks"
  exit 1
}

find_jupyter() {
  have_jupyter "$@" && return
  mkdir -p "$own"
  [ -e "$own/jupyter/complete" ] || create_environment
  PATH=$own/jupyter/bin:$PATH
}

# Sets KATEX, unless it is set, to a folder with KaTeX's built files, which it installs once.
find_katex() {
  [ -z "${KATEX:-}" ] || return 0
  local prefix=$own/katex version=0.16.9 tool
  KATEX=$prefix/lib/node_modules/katex/dist
  [ ! -e "$prefix/complete" ] || return 0
  mkdir -p "$own"
  for tool in micromamba conda npm; do
    have $tool || continue
    say "Installing KaTeX in .env/katex with $tool. This happens once."
    rm -rf "$prefix"
    case $tool in
      micromamba | conda) $tool create --quiet --yes --prefix "$prefix" --override-channels --channel conda-forge --no-deps "katex=$version" ;;
      npm) npm install --silent --ignore-scripts --prefix "$prefix/lib" "katex@$version" ;;
    esac >&2 && [ -e "$KATEX/katex.min.js" ] && touch "$prefix/complete" && return
    say "$tool could not install it."
  done
  rm -rf "$prefix"
  say "KaTeX is missing, and none of micromamba, conda and npm could install it."
  say "Set KATEX to a folder that holds its katex.min.js, such as /usr/share/javascript/katex from Debian's libjs-katex."
  exit 1
}

# With --go_work, a notebook in any folder imports this checkout's packages.
install_kernel() {
  "$go" build -o "$own/bin/" github.com/janpfeifer/gonb golang.org/x/tools/cmd/goimports
  PATH=$own/bin:$PATH
  local log
  log=$(JUPYTER_DATA_DIR=$kernels gonb --install --force_deps --stderrthreshold=FATAL --logtostderr=false --go_work="$root" 2>&1) || {
    say "$log"
    exit 1
  }
  export JUPYTER_PATH=$kernels${JUPYTER_PATH:+:$JUPYTER_PATH}
  # -mod=mod cannot go with the workspace through which a cell sees the module.
  GOFLAGS=$("$go" env GOFLAGS)
  export GOFLAGS=${GOFLAGS//-mod=mod/} GOWORK=auto
}

action=${1:-}
kernels=$own/kernel-$action
shift || true
case $action in
  lab)
    find_jupyter lab
    install_kernel
    have gopls || say "For completion in cells: go install golang.org/x/tools/gopls@latest"
    [ "$(id -u)" != 0 ] || set -- --allow-root "$@"
    exec jupyter lab --ip=127.0.0.1 --LabApp.default_url=/lab/tree/notebooks/00_tour.ipynb "$@"
    ;;
  site)
    find_jupyter nbconvert
    folder=${1:?name the folder for the site}
    find_katex
    cells=$(mktemp -d)
    trap 'rm -rf "$cells"' EXIT
    jupyter nbconvert --log-level=ERROR --to html --template-file notebooks/site/cells.html.j2 --output-dir "$cells" \
      notebooks/*.ipynb notebooks/solutions/*.ipynb
    "$go" run ./notebooks/site "$cells" "$KATEX" "$folder"
    say "The course starts at $folder/index.html"
    ;;
  run)
    find_jupyter lab nbconvert
    install_kernel
    exec "$@"
    ;;
  *)
    say "usage: jupyter.sh lab|site|run"
    exit 2
    ;;
esac
