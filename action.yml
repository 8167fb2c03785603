name: ehp-scan
description: Finds the requests that can hold Node's event loop or worker pool, and marks them on the pull request
branding:
  icon: activity
  color: red

inputs:
  target:
    description: The folder or file to scan
    default: .
  baseline:
    description: Report only what is new since this baseline. The default is ehp-scan.baseline.json, if there is one.
  fail-on:
    description: Fail on a finding this severe (low, medium, high or never). The default is that of the command.
  fail-for:
    description: Fail only on what a client with this access can do (public, signed-in or admin). The default is admin.
  require-coverage:
    description: Fail if no lifeline is found, or anything is skipped or undecided
    default: 'true'
  sarif:
    description: Also write SARIF to this file
  html:
    description: Also write the HTML report to this file
  args:
    description: More flags, separated by white space

runs:
  using: composite
  steps:
    - shell: bash
      # Inputs travel in the environment, where no shell reads them as code.
      env:
        INPUT_TARGET: ${{ inputs.target }}
        INPUT_BASELINE: ${{ inputs.baseline }}
        INPUT_FAIL_ON: ${{ inputs.fail-on }}
        INPUT_FAIL_FOR: ${{ inputs.fail-for }}
        INPUT_REQUIRE_COVERAGE: ${{ inputs.require-coverage }}
        INPUT_SARIF: ${{ inputs.sarif }}
        INPUT_HTML: ${{ inputs.html }}
        INPUT_ARGS: ${{ inputs.args }}
      run: bash "$GITHUB_ACTION_PATH/scripts/action.sh"
