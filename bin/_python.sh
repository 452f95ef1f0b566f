# Sourced by the scripts here. Enters the clone, and can find a Python and install uv.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."

find_python() {
  for candidate in ${PYTHON:-python3 python3.13 python3.12 python3.11 python3.10 python}; do
    if "$candidate" -c 'import sys; sys.exit(not (3, 10) <= sys.version_info[:2] <= (3, 13))' 2>/dev/null; then
      "$candidate" -c 'import sys; print(sys.executable)'
      return
    fi
  done
  echo "Python 3.10 to 3.13 is needed. Set PYTHON to its path." >&2
  return 1
}

# uv makes environments and installs packages many times as fast as pip does.
uv=.venvs/uv/bin/uv
install_uv() {
  [ -x "$uv" ] || "$(find_python)" -m pip install --quiet --target .venvs/uv "uv>=0.5"
}
