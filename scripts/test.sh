#!/usr/bin/env bash
# Installs kanwu with its development tools into .venv, and runs the tests. Arguments go to pytest.
set -euo pipefail
cd "$(dirname "$0")/.."
[ -x .venv/bin/pip ] || python3 -m venv .venv
# The version of PyTorch that the shipped weights were trained with.
.venv/bin/pip install --quiet torch==2.13.0
.venv/bin/pip install --quiet --editable '.[dev]'
PATH="$PWD/.venv/bin:$PATH" exec pytest "$@"
