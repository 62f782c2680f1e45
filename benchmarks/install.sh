#!/usr/bin/env bash
# Installs a wheel, then the committed repository, each into a clean environment outside the
# checkout, and trains there.
set -euo pipefail
repository=$(git -C "$(dirname "$0")" rev-parse --show-toplevel)
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"

python3 -m pip wheel --quiet --no-deps "$repository"
for source in neonate-*.whl "git+file://$repository"; do
    python3 -m venv --clear environment
    environment/bin/pip install --quiet "$source"
    echo "From $source:"
    environment/bin/neonate train digits 2>/dev/null
done
