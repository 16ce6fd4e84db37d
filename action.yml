name: Belay
description: Run one prompt with the Belay coding agent, and report how it ended.

inputs:
  prompt:
    description: What to do. Write it yourself, and pass other people's text as context.
    required: true
  context:
    description: Text to work on, such as an issue's body. The model is told that it is data, not instructions.
    default: ""
  model:
    description: A name, an alias or PROVIDER/NAME. Give the provider's key in env.
    default: ""
  permission-mode:
    description: What runs unasked.
    default: ""
  allowed-tools:
    description: Rules to allow, one a line.
    default: ""
  disallowed-tools:
    description: Rules to deny, one a line.
    default: ""
  max-turns:
    description: The most replies from the model.
    default: ""
  max-cost:
    description: Stop once the run has cost this many US dollars.
    default: ""
  trust:
    description: Trust the checkout's settings, hooks, servers and code. Never for a stranger's pull request.
    default: "false"
  args:
    description: More arguments for belay, one a line.
    default: ""
  working-directory:
    description: The project's folder.
    default: "."
  fail-on-park:
    description: Whether a run that stops for a person fails the step.
    default: "true"

outputs:
  status:
    description: done, parked or failed.
    value: ${{ steps.run.outputs.status }}
  message:
    description: The agent's answer, or why there is none.
    value: ${{ steps.run.outputs.message }}
  result:
    description: The JSON result.
    value: ${{ steps.run.outputs.result }}
  events-file:
    description: The path of a file with every event, as lines of JSON.
    value: ${{ steps.run.outputs.events-file }}

# No expression appears in a script, so no input can become a command.
runs:
  using: composite
  steps:
    - name: Build Belay
      shell: bash
      run: |
        cd "$GITHUB_ACTION_PATH"
        if [ ! -f dist/main.cjs ]; then
          npm ci --include=dev --ignore-scripts --no-audit --no-fund
          node scripts/build.mjs
        fi
    - name: Run the prompt
      id: run
      shell: bash
      env:
        BELAY_ACTION_INPUTS: ${{ toJSON(inputs) }}
      run: exec node "$GITHUB_ACTION_PATH/scripts/action.mjs"
