#!/bin/sh
# Makes the parts of the mathematics engines, each in the folder OUT. The engines and the images both run this.
#
#   make.sh atlas|convex OUT       a Python environment, from its lock (downloads)
#   make.sh crates OUT             the locked crates (downloads)
#   make.sh compiled OUT CRATES    those crates, compiled
#   make.sh solver OUT CRATES COMPILED CONVEX TEMPLATE M N P
#                                  OUT/target/release/driver
#   make.sh notices OUT            the licences of all the parts in OUT
set -eu
here=$(cd "$(dirname "$0")" && pwd)
part=$1 out=$2
mkdir -p "$out"
# No project's settings for uv, Cargo or rustup lie here.
cd /

# environment MODULES
environment() {
  uv=uv
  if ! command -v uv >/dev/null; then
    python3 -m pip install --quiet --no-cache-dir --require-hashes --target "$out/uv" --requirement "$here/locks/uv.txt" ||
      { echo "Install uv, or Python with pip." >&2; exit 1; }
    uv=$out/uv/bin/uv
  fi
  # uv sees only the pyenv version that is active.
  for folder in "${PYENV_ROOT:-$HOME/.pyenv}"/versions/3.12*/bin; do PATH=$PATH:$folder; done
  export UV_SYSTEM_CERTS=1
  "$uv" venv --quiet --allow-existing --relocatable --python "${UV_PYTHON:-3.12}" "$out"
  "$uv" pip install --python "$out/bin/python" --require-hashes --only-binary :all: --requirement "$here/locks/$part.txt"
  rm -rf "$out/uv"
  # This leaves bytecode for the modules that are used, and for no others.
  "$out/bin/python" -I -c "import $1"
  "$out/bin/python" -IB "$here/versions.py" >"$out/versions.json"
}

# crate FOLDER: the solver's crate, with an empty library.
crate() {
  mkdir -p "$1/src"
  cp "$here/crate/Cargo.toml" "$here/crate/Cargo.lock" "$1"
  cp "$here/crate/src/driver.rs" "$1/src"
  : >"$1/src/lib.rs"
}

# compile CRATES OPTION…: with none of the user's settings, so that a solver's identity says all.
compile() {
  crates=$1
  shift
  CARGO_HOME=$out/cargo-home CARGO_ENCODED_RUSTFLAGS='' RUSTUP_AUTO_INSTALL=0 \
    cargo build --release --offline --locked --manifest-path "$out/Cargo.toml" \
    --config 'source.crates-io.replace-with="vendored"' --config "source.vendored.directory='''$crates/vendor'''" "$@"
}

case $part in
  atlas) environment 'geometric_function_atlas, sympy.physics.units' ;;
  convex) environment 'cvxpy, cvxgenrust' ;;
  crates)
    crate "$out"
    cargo vendor --locked --respect-source-config --manifest-path "$out/Cargo.toml" "$out/vendor" >/dev/null
    ;;
  compiled)
    crate "$out"
    compile "$3" --package clarabel
    ;;
  solver)
    crate "$out"
    cp -pR "$4/target" "$out"
    chmod -R u+w "$out/target"
    "$5/bin/python" -EsB "$here/convex_glue.py" "$out/generated" "$6" "$7" "$8" "$9"
    cp "$out"/generated/src/*.rs "$out/src"
    compile "$3" --bin driver
    ;;
  notices)
    cd "$out"
    find . -type f \( -iname 'licen[cs]e*' -o -iname 'copying*' -o -iname 'notice*' -o -path '*.dist-info/licenses/*' \) \
      ! -name '*.py' ! -name '*.pyc' -exec tail -v -n +1 {} + >THIRD_PARTY_NOTICES.txt
    ;;
  *) echo "There is no part called $part." >&2; exit 2 ;;
esac
