# Sourced by the scripts here. Installs Poetry and the locked dependencies, then enters .venv.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."

find_python() {
  for candidate in ${PYTHON:-python3 python3.13 python3.12 python3.11 python3.10 python}; do
    if "$candidate" -c 'import sys; sys.exit(not (3, 10) <= sys.version_info[:2] <= (3, 13))' 2>/dev/null; then
      echo "$candidate"
      return
    fi
  done
  echo "Python 3.10 to 3.13 is needed. Set PYTHON to its path." >&2
  return 1
}

install_dependencies() {
  local python
  python=$(find_python)
  echo "Installing Poetry and the dependencies into .venvs/poetry and .venv ..." >&2
  if [ ! -x .venvs/poetry/bin/poetry ]; then
    "$python" -m venv .venvs/poetry
    .venvs/poetry/bin/python -m pip install --quiet "poetry>=2.1,<3"
  fi
  [ -x .venv/bin/python ] || "$python" -m venv .venv
  VIRTUAL_ENV=$PWD/.venv POETRY_KEYRING_ENABLED=false .venvs/poetry/bin/poetry install --no-interaction >&2
  cat pyproject.toml poetry.lock >.venv/installed-from
}

cat pyproject.toml poetry.lock | cmp -s - .venv/installed-from || install_dependencies
export PATH=$PWD/.venv/bin:$PATH
