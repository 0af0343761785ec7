#!/usr/bin/env bash
# Lints and type-checks the Python programs: peers, fixture makers and the weight converter.
set -euo pipefail
cd "$(dirname "$0")/.."

tools=target/python-lint
if [[ ! -x $tools/bin/mypy ]]; then
    python3 -m pip install --quiet --upgrade --target "$tools" ruff==0.17.8 mypy==2.5.0
fi
mapfile -t files < <(git ls-files '*.py')
"$tools/bin/ruff" check "${files[@]}"
"$tools/bin/ruff" format --check "${files[@]}"
PYTHONPATH=$tools python3 -m mypy --no-site-packages "${files[@]}"
