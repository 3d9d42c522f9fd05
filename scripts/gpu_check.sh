#!/usr/bin/env bash
# The CUDA checks and a short training, on a GPU machine that has no network and no Hydra.
#
#   scripts/gpu_check.sh wheels [NAME...]       beforehand, where there is a network
#   scripts/gpu_check.sh run OUT [key=value...] there, in a copy of the tree with outputs/wheels
#
# The machine needs torch and the usual scientific packages; `run` lists any that it lacks, and
# `wheels` takes their names, under the same Python as there. The keys go to both trainings. OUT
# gets the log, their metrics and the medium weights. DEVICE=cpu rehearses it without a GPU, and
# PYTHON names the interpreter.
set -euo pipefail
root=$(cd "$(dirname "$0")/.." && pwd)
python=${PYTHON:-python3} device=${DEVICE:-cuda} wheels=$root/outputs/wheels

if [[ ${1:-} == wheels ]]; then
    # Built and not downloaded, since Hydra's parser is published as source alone.
    exec "$python" -m pip wheel --quiet --no-deps -c "$root/constraints.txt" -w "$wheels" \
        hydra-core omegaconf antlr4-python3-runtime platformdirs "${@:2}"
elif [[ ${1:-} != run || $# -lt 2 ]]; then
    sed -n '2,10s/^# \{0,1\}//p' "$0" >&2
    exit 2
elif ! compgen -G "$wheels/*.whl" >/dev/null; then
    echo "$wheels holds no wheels. Run '$0 wheels' where there is a network." >&2
    exit 2
fi

out=$2 keys=("${@:3}") work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
mkdir -p "$out"
exec > >(tee "$out/log.txt") 2>&1
"$python" -m pip install --quiet --no-index --no-deps --no-compile --target "$work/site" "$wheels"/*.whl
export PYTHONPATH=$root:$work/site PYTHONUNBUFFERED=1

"$python" - "$device" <<'PYTHON'
import importlib.util, os, sys

needed = "filelock numba numpy pandas pytest rich safetensors scipy sympy threadpoolctl torch yaml"
if missing := [name for name in needed.split() if not importlib.util.find_spec(name)]:
    sys.exit(f"This machine lacks {', '.join(missing)}. Carry wheels for them and their needs.")
import torch

if sys.argv[1] == "cuda" and not torch.cuda.is_available():
    sys.exit("torch sees no GPU.")
name = torch.cuda.get_device_name() if sys.argv[1] == "cuda" else "no GPU"
print(f"torch {torch.__version__}, {name}, {os.cpu_count()} cores")
PYTHON

# Time on such a machine is short, so one failure does not hide the next.
failed=()
check() {
    echo "== $1"
    "$python" -m "${@:2}" || failed+=("$1")
}
train() {
    check "$1" udsr_cli pretrain model=transformer "transformer=$1" "device=$device" \
        half_weights=true "budget.seconds=$2" "validate_every=$3" "${keys[@]}" "out=$work/$1"
    cp "$work/$1/metrics.json" "$out/$1.json" || true
}

check tests pytest -q -p no:cacheprovider "$root/tests/pretrain/test_devices.py" -k "$device"
train medium 120 200
cp "$work/medium/weights.safetensors" "$out/medium.safetensors" || true
train paper 30 40
check decode udsr_cli decode "$root/examples/planets.csv" "tpsr.checkpoint=$work/medium" \
    "tpsr.device=$device" tpsr.bags=1 threads=1 budget.seconds=60 "out=$work/decoded"

if ((${#failed[@]})); then
    echo "Failed: ${failed[*]}"
    exit 1
fi
echo "All passed."
