# Sourced by the scripts here. Installs Poetry and the locked dependencies, then enters .venv.
source "$(dirname "${BASH_SOURCE[0]}")/_python.sh"

install_dependencies() {
  local python
  python=$(find_python)
  echo "Installing Poetry and the dependencies into .venvs/poetry and .venv ..." >&2
  if [ ! -x .venvs/poetry/bin/poetry ]; then
    "$python" -m venv .venvs/poetry
    .venvs/poetry/bin/python -m pip install --quiet --no-compile "poetry>=2.1,<3"
  fi
  [ -x .venv/bin/python ] || "$python" -m venv .venv
  VIRTUAL_ENV=$PWD/.venv POETRY_KEYRING_ENABLED=false .venvs/poetry/bin/poetry install --no-interaction >&2
  cat pyproject.toml poetry.lock >.venv/installed-from
}

cat pyproject.toml poetry.lock | cmp -s - .venv/installed-from || install_dependencies
export PATH=$PWD/.venv/bin:$PATH
