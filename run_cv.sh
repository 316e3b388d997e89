#!/usr/bin/env bash
# Runs the paper's pipeline: split, train every member on every fold, vote, pseudo-label, repeat.
#   ./run_cv.sh                                          the demo, on the bundled sample
#   ./run_cv.sh --train=F[,F] --test=F --run_dir=D       your data; --help lists the flags
# The same command resumes after a stop. CUDA_VISIBLE_DEVICES=-1 keeps it off the GPUs.
set -euo pipefail
root=$(cd "$(dirname "${BASH_SOURCE[0]}")" && pwd)
python=$("$root/.ci/environment" auto)

if [ $# -eq 0 ]; then
  exec "$python" -m prodcls demo --run_dir="$root/checkpoints/demo"
fi
exec "$python" -m prodcls run_cv "$@"
