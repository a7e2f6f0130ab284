#!/usr/bin/env bash
# Installs what Allonym is measured against, apart from the project:
#   FOLDER/litellm   the LiteLLM proxy
#   FOLDER/presidio  Presidio with en_core_web_lg, Flask and gunicorn
set -euo pipefail
folder=${1:?usage: install.sh FOLDER}

install() {
    local environment=$folder/$1
    shift
    [ -e "$environment/installed" ] && return
    python3 -m venv "$environment"
    "$environment/bin/pip" install --quiet "$@"
    touch "$environment/installed"
}

install presidio presidio-analyzer==2.2.366 presidio-anonymizer==2.2.366 'spacy==3.8.*' flask gunicorn
packages=$("$folder/presidio/bin/python" -c 'import sysconfig; print(sysconfig.get_path("purelib"))')
if [ ! -d "$packages/en_core_web_lg" ]; then
    if command -v micromamba >/dev/null; then
        micromamba create --yes --quiet --no-deps --prefix "$folder/spacy-model" \
            --channel conda-forge python=3.11 spacy-model-en_core_web_lg=3.8.0
        mv "$folder"/spacy-model/lib/python3.11/site-packages/en_core_web_lg* "$packages"
        rm -r "$folder/spacy-model"
    else
        "$folder/presidio/bin/python" -m spacy download en_core_web_lg
    fi
fi
install litellm 'litellm[proxy]==1.108.22'
