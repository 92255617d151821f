#!/usr/bin/env bash
# Grades one submission. What this prints is for the staff alone.
set -eu
root=${TENSORGRADE_ROOT:-/autograder}
cd "$(dirname "$0")/.."

# These results stand unless the grader finishes.
mkdir -p results
cp tests/unfinished.json results/results.json

# Submissions run as a spare user. Where the kernel has no Landlock, this mode is what keeps them out.
mode=$(stat -c %a .)
trap 'chmod "$mode" .' EXIT # PrairieLearn reads the results from outside the container
chmod 700 .

timeout --foreground --signal=KILL @seconds@ "$root/venv/bin/python" -I -m tensorgrade.hosts prairielearn \
  "$PWD/tests/tensorgrade.key" "$PWD/student" "$PWD/results/results.json" @seconds@ ||
  echo "The grader did not finish (exit status $?)."
