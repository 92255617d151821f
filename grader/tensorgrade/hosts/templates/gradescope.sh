#!/usr/bin/env bash
# Grades one submission. What this prints is for the staff alone.
set -eu
root=${TENSORGRADE_ROOT:-/autograder}
cd "$root"

# These results stand unless the grader finishes.
mkdir -p results
cp source/unfinished.json results/results.json

# Submissions run as a spare user. Where the kernel has no Landlock, these modes are what keeps them out.
chmod 700 source results submission
[[ ! -e submission_metadata.json ]] || chmod 600 submission_metadata.json

timeout --foreground --signal=KILL @seconds@ venv/bin/python -I -m tensorgrade.hosts gradescope \
  "$PWD/source/tensorgrade.key" "$PWD/submission" "$PWD/results/results.json" @seconds@ ||
  echo "The grader did not finish (exit status $?)."
