# Sourced by the scripts here. Installs Poetry and the locked dependencies, then enters .venv.
source "$(dirname "${BASH_SOURCE[0]}")/_python.sh"

install_dependencies() {
  echo "Installing the tools and the dependencies into .venvs and .venv ..." >&2
  install_uv
  [ -x .venvs/tools/bin/python ] || "$uv" venv --quiet --python "$(find_python)" .venvs/tools
  "$uv" pip install --quiet --python .venvs/tools "poetry>=2.1,<3"
  # With pip, which the benchmark uses.
  [ -x .venv/bin/python ] || "$uv" venv --quiet --seed --python "$(find_python)" .venv
  VIRTUAL_ENV=$PWD/.venv POETRY_KEYRING_ENABLED=false .venvs/tools/bin/poetry install --all-extras --no-interaction >&2
  cat pyproject.toml poetry.lock >.venv/installed-from
}

cat pyproject.toml poetry.lock | cmp -s - .venv/installed-from || install_dependencies
export PATH=$PWD/.venv/bin:$PATH
