#!/bin/sh
# Check deploy/ without a cloud account. The tools are fetched from conda-forge into the folder given.
set -eu
tools=${1:?Give a folder for the tools}
[ -d "$tools" ] || micromamba create --yes --quiet --prefix "$tools" --channel conda-forge \
    opentofu terraform-provider-google tflint shellcheck yamllint docker-compose
tools=$(cd "$tools" && pwd)
export PATH="$tools/bin:$PATH" CHECKPOINT_DISABLE=1 TFLINT_DISABLE_VERSION_CHECK=1
cd "$(dirname "$0")"

shellcheck lint.sh
yamllint --strict --config-data "{extends: default, rules: {line-length: {max: 120}}}" flink
DATA=/data docker-compose --file flink/compose.yaml --profile driver config --quiet

# On a copy that names the provider as conda-forge files it. Otherwise OpenTofu would look in its own registry.
scratch=$(mktemp -d)
trap 'rm -r "$scratch"' EXIT
sed 's|"hashicorp/google"|"registry.terraform.io/hashicorp/google"|' nightly/main.tf > "$scratch/main.tf"
cp nightly/access.tf nightly/variables.tf "$scratch"
cd "$scratch"
tofu fmt -check -diff
tflint
tofu init -backend=false -plugin-dir="$tools/plugins" > /dev/null
tofu validate
