#!/bin/sh
# Install Loom from this checkout. It needs Python 3.11 to 3.14 (3.13 on an Intel Mac), or uv, which can fetch one.
#   ./install.sh          install, then run `loom setup`; options such as --vault PATH --yes --models go to it
#   ./install.sh --demo   install, then run `loom demo`
#   ./install.sh --test   run the tests in .venv; further arguments go to pytest
# Put `--with speech,ocr` first to read recordings, and photos and scans. Later runs keep them; `--with none` does not.
set -eu
here=$(cd "$(dirname "$0")" && pwd)
started_in=$PWD
mode=setup
chosen="${XDG_DATA_HOME:-$HOME/.local/share}/loom/extras"
extras=$(cat "$chosen" 2>/dev/null || true)

case ${1:-} in
    --with) asked=${2:-}; shift; [ $# -eq 0 ] || shift ;;
    --with=*) asked=${1#--with=}; shift ;;
esac
case ${asked-kept} in
    kept) ;;
    none) extras= ;;
    speech | ocr | speech,ocr | ocr,speech)
        extras=$(echo "$extras,$asked" | tr , '\n' | sort -u | grep . | paste -s -d , -) ;;
    *) echo "install.sh: --with takes speech, ocr, speech,ocr or none." >&2; exit 2 ;;
esac
case ${1:-} in
    --demo | --test) mode=$1; shift ;;
    -h | --help) sed -n '2,/^set/s/^# \{0,1\}//p' "$0"; exit 0 ;;
esac

refuse() {
    echo "install.sh: $1" >&2
    exit 1
}

# Whether a version such as 2.31 or 14.5 is at least the given major and minor one.
is_at_least() {
    echo "$1" | awk -F. -v major="$2" -v minor="$3" '{ exit !($1 + 0 > major || ($1 + 0 == major && $2 + 0 >= minor)) }'
}

# These are the machines for which every dependency has a wheel. .ci/resolve checks each.
newest=3.14
machine="$(uname -s) $(uname -m)"
case $machine in
    "Linux x86_64" | "Linux aarch64")
        libc=$(getconf GNU_LIBC_VERSION 2>/dev/null || echo "no glibc")
        is_at_least "${libc#glibc }" 2 28 || refuse "Loom needs glibc 2.28 or later, and this system has $libc." ;;
    "Darwin arm64")
        macos=$(sw_vers -productVersion)
        is_at_least "$macos" 14 0 || refuse "On Apple silicon Loom needs macOS 14 or later, and this is $macos." ;;
    "Darwin x86_64")
        macos=$(sw_vers -productVersion)
        is_at_least "$macos" 13 0 || refuse "On an Intel Mac Loom needs macOS 13 or later, and this is $macos."
        newest=3.13 ;;
    *) refuse "Loom runs on Linux and macOS, on x86-64 or 64-bit Arm, and this is $machine." ;;
esac
pythons="cpython>=3.11,<=$newest.99"

if ! uv=$(command -v uv); then
    own="${XDG_DATA_HOME:-$HOME/.local/share}/loom/uv"
    uv="$own/bin/uv"
    if [ ! -x "$uv" ]; then
        echo "Getting uv into $own"
        # Debian ships Python without venv's pip, and many systems without pip itself, so either will do.
        python3 -m pip install --quiet --disable-pip-version-check --target "$own" uv 2>/dev/null ||
            { python3 -m venv "$own" && "$own/bin/pip" install --quiet --disable-pip-version-check uv; } ||
            { echo "install.sh: Python has neither pip nor venv here. Install uv, then run this again." >&2; exit 1; }
    fi
fi

cd "$here"  # uv cuts a constraints path at the first space, so it is given as a relative one
"$uv" run --quiet --no-project --python "$pythons" python -c '' ||
    refuse "Loom needs Python 3.11 to $newest. None is here, and uv could not fetch one. Install it, then run this again."
if [ "$mode" = --test ]; then
    [ -x .venv/bin/python ] || "$uv" venv --quiet --python "$pythons" .venv
    "$uv" pip install --quiet --compile-bytecode --python .venv --constraints deploy/constraints.txt \
        --editable '.[dev,speech,ocr]'
    exec .venv/bin/python -m pytest -q -n auto --dist worksteal "$@"
fi

echo "Installing Loom"
"$uv" tool install --quiet --force --reinstall-package loom --compile-bytecode --python "$pythons" \
    --constraints deploy/constraints.txt ".${extras:+[$extras]}"
mkdir -p "$(dirname "$chosen")"
echo "$extras" >"$chosen"
bin=$("$uv" tool dir --bin)
case ":$PATH:" in
    *":$bin:"*) ;;
    *) echo "Loom is in $bin, which is not on your PATH. Add it: export PATH=\"$bin:\$PATH\"" ;;
esac
cd "$started_in"
if [ "$mode" = --demo ]; then
    exec "$bin/loom" demo
elif [ -t 0 ] || [ $# -gt 0 ]; then
    exec "$bin/loom" setup "$@"
fi
echo "Installed. Next, run: loom setup"
