#!/usr/bin/env bash
# Installs the named programs if they are missing, and links them into .tools/bin.
#
#   scripts/tools.sh node git bubblewrap pytest go cargo postgres nats openssl
#
# Each comes from conda-forge where micromamba exists, otherwise from npm, PyPI or the system's
# packages. What cannot be installed is named, with the command to run.
set -euo pipefail

TOOLS=$(cd "$(dirname "$0")/.." && pwd)/.tools
mkdir -p "$TOOLS/bin"
export PATH=$TOOLS/bin:$PATH

has() { command -v "$1" >/dev/null; }
link() { ln -sf "$@" "$TOOLS/bin/"; }

# quietly CMD…: shows the command's output only if it fails.
quietly() {
  local output
  output=$("$@" 2>&1) && return
  printf '%s\n' "$output" | tail -n 20 >&2
  return 1
}

# from_conda NAME PACKAGE…: makes the environment .tools/NAME.
from_conda() {
  has micromamba &&
    quietly micromamba create -y -p "$TOOLS/$1" --override-channels -c conda-forge "${@:2}"
}

# from_system PACKAGE…: installs with the system's package manager, or prints the command for it.
from_system() {
  local install
  if has apt-get; then
    install="apt-get update && DEBIAN_FRONTEND=noninteractive apt-get install -y --no-install-recommends $*"
  elif has dnf; then
    install="dnf install -y $*"
  else
    echo "Install with your package manager, then run make again: $*" >&2
    return 1
  fi
  if ((EUID == 0)); then
    quietly sh -c "$install"
  elif ! sudo -n sh -c "$install" >/dev/null 2>&1; then
    echo "Run this, then run make again: sudo sh -c '$install'" >&2
    return 1
  fi
}

# Each tool is a pair of functions: is it usable, and how to get it.

have_node() {
  node -e 'const [a, b] = process.versions.node.split(".").map(Number)
    process.exit(a > 24 || (a === 24 && b >= 15) ? 0 : 1)' 2>/dev/null
}
get_node() {
  if from_conda node 'nodejs>=24.15,<25'; then
    link "$TOOLS/node/bin/node"
  else
    quietly npm install --prefix "$TOOLS/node" --no-save --ignore-scripts=false node@24 &&
      link "$TOOLS/node/node_modules/node/bin/node"
  fi
}

have_git() { has git; }
get_git() { if from_conda git git; then link "$TOOLS/git/bin/git"; else from_system git; fi; }

have_openssl() { has openssl; }
get_openssl() {
  if from_conda openssl openssl; then link "$TOOLS/openssl/bin/openssl"; else from_system openssl; fi
}

have_bubblewrap() { has bwrap; }
get_bubblewrap() {
  if from_conda bubblewrap bubblewrap; then
    link "$TOOLS/bubblewrap/bin/bwrap"
  else
    from_system bubblewrap
  fi
}

have_pytest() { pytest --version >/dev/null 2>&1 && python3 -m pytest --version >/dev/null 2>&1; }
get_pytest() {
  if from_conda python python=3.12 pytest; then
    link "$TOOLS"/python/bin/{python,python3,pytest}
  else
    from_system python3-pytest
  fi
}

have_go() { go version >/dev/null 2>&1; }
get_go() {
  if from_conda go go-nocgo; then link "$TOOLS"/go/bin/{go,gofmt}; else from_system golang; fi
}

# Rust links with the system's C compiler.
have_cargo() { cargo --version >/dev/null 2>&1 && has cc; }
get_cargo() {
  has cc || from_system gcc || return
  cargo --version >/dev/null 2>&1 && return
  if from_conda rust rust; then link "$TOOLS"/rust/bin/{cargo,rustc,rustdoc}; else from_system cargo; fi
}

have_postgres() { [[ -x $TOOLS/bin/initdb && -x $TOOLS/bin/postgres ]]; }
get_postgres() {
  if from_conda postgres postgresql=18 pgvector=0.8; then
    link "$TOOLS"/postgres/bin/{initdb,postgres}
  else
    local pattern='/usr/lib/postgresql/*/bin/initdb' initdb
    compgen -G "$pattern" >/dev/null || has initdb || from_system postgresql || return
    initdb=$({ compgen -G "$pattern" || command -v initdb; } | sort -V | tail -n 1)
    local major
    major=$("$initdb" --version | grep -oE '[0-9]+' | head -n 1)
    compgen -G "/usr/share/postgresql/$major/extension/vector.control" >/dev/null ||
      compgen -G '/usr/share/pgsql/extension/vector.control' >/dev/null ||
      from_system "$(has apt-get && echo "postgresql-$major-pgvector" || echo pgvector)" ||
      echo "Postgres lacks pgvector, so the vector store's tests on it will fail." >&2
    link "$initdb" "${initdb%/*}/postgres"
  fi
}

have_nats() { has nats-server; }
get_nats() {
  [[ -x /usr/sbin/nats-server ]] || from_system nats-server || return
  has nats-server || link /usr/sbin/nats-server
}

# The official Python MCP client and Schemathesis, which try the edge from outside.
have_callers() { [[ -x $TOOLS/callers/bin/schemathesis ]]; }
get_callers() {
  { have_pytest || get_pytest; } && hash -r &&
    { python3 -m ensurepip --version >/dev/null 2>&1 || from_system python3-venv; } &&
    quietly python3 -m venv "$TOOLS/callers" &&
    quietly "$TOOLS/callers/bin/pip" install --no-compile mcp==2.4.1 schemathesis==4.32.5
}

have_python_linters() { [[ -x $TOOLS/bin/ruff && -x $TOOLS/bin/mypy ]]; }
get_python_linters() {
  from_conda linters ruff=0.16 mypy=2.3 || {
    { python3 -m ensurepip --version >/dev/null 2>&1 || from_system python3-venv; } &&
      quietly python3 -m venv "$TOOLS/linters" &&
      quietly "$TOOLS/linters/bin/pip" install 'ruff==0.16.*' 'mypy==2.3.*'
  } && link "$TOOLS"/linters/bin/{ruff,mypy}
}

have_chromium() { has chromium; }
get_chromium() {
  if has google-chrome; then
    ln -sf "$(command -v google-chrome)" "$TOOLS/bin/chromium"
  else
    from_system chromium
  fi
}

# Only the cluster's tests need these two.
have_minio() { has minio; }
get_minio() { from_conda minio minio-server && link "$TOOLS/minio/bin/minio"; }

have_prometheus() { has prometheus; }
get_prometheus() { from_conda prometheus prometheus && link "$TOOLS/prometheus/bin/prometheus"; }

for tool; do
  "have_$tool" && continue
  echo "Installing $tool" >&2
  "get_$tool" && hash -r && "have_$tool" && continue
  echo "Could not install $tool." >&2
  exit 1
done
