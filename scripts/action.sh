#!/usr/bin/env bash
# The GitHub Action's one step: a scan that gives annotations, a job summary and a readable log.
set -euo pipefail

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

if [[ -z $INPUT_BASELINE && -e ehp-scan.baseline.json ]]; then INPUT_BASELINE=ehp-scan.baseline.json; fi

flags=(--format "github=$scratch/annotations" --format "markdown=$scratch/summary" --format pretty)
if [[ -n $INPUT_BASELINE ]]; then flags+=(--baseline "$INPUT_BASELINE"); fi
if [[ -n $INPUT_FAIL_ON ]]; then flags+=(--fail-on "$INPUT_FAIL_ON"); fi
if [[ -n ${INPUT_FAIL_FOR:-} ]]; then flags+=(--fail-for "$INPUT_FAIL_FOR"); fi
if [[ $INPUT_REQUIRE_COVERAGE != false ]]; then flags+=(--require-coverage); fi
if [[ -n $INPUT_SARIF ]]; then flags+=(--format "sarif=$INPUT_SARIF"); fi
if [[ -n $INPUT_HTML ]]; then flags+=(--format "html=$INPUT_HTML"); fi
set -f
# shellcheck disable=SC2206 # Splitting is meant, and globbing is off.
flags+=($INPUT_ARGS)

# The log quotes scanned code, which the runner must not take for workflow commands.
token=$(node -p 'crypto.randomUUID()')
echo "::stop-commands::$token"
status=0
# The first run builds the action, which needs its development packages whatever the job's NODE_ENV.
npm_config_include=dev INIT_CWD=$PWD FORCE_COLOR=1 \
  node "$GITHUB_ACTION_PATH/scripts/start.js" "${flags[@]}" -- "$INPUT_TARGET" 2>&1 || status=$?
echo "::$token::"

if [[ -e $scratch/annotations ]]; then cat "$scratch/annotations"; fi
if [[ -e $scratch/summary ]]; then cat "$scratch/summary" >>"$GITHUB_STEP_SUMMARY"; fi
exit "$status"
