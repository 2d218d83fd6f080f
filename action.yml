name: council
description: Review a pull request with five perspectives, and fail unless they approve.
inputs:
  pull-request:
    description: The pull request's number. By default, the one that started the workflow.
    default: ${{ github.event.pull_request.number }}
  paths:
    description: Review only the changes to these files or folders, one to a line.
    default: ""
  focus:
    description: Your instruction to the seats.
    default: ""
  intent:
    description: What the change is for. By default, the pull request's title and body.
    default: ""
  seats:
    description: The agents, as for --seats. By default, the APIs that have a key.
    default: ""
  threshold:
    description: The approvals needed.
    default: ""
  quick:
    description: Whether to seat only two perspectives, with no chair.
    default: "false"
  effort:
    description: How hard the models think (low, medium or high).
    default: ""
  language:
    description: The language that seats write in.
    default: ""
  related-bytes:
    description: The most related code to send, or 0 for none.
    default: ""
  lookups:
    description: How many times a seat may ask for more code in a round, or 0 for never.
    default: ""
  fresh:
    description: Whether to start again, instead of continuing the last review.
    default: "false"
  max-cost:
    description: The most that one review may cost, in US dollars.
    default: "5"
  comment:
    description: >-
      Whether to post the result, which is also how the next review continues this one.
      Needs `pull-requests` write permission.
    default: "true"
  gate:
    description: Whether ITERATE and REJECT fail the job. BLOCKED always does.
    default: "true"
  token:
    description: The token for reading the repository and for commenting.
    default: ${{ github.token }}
runs:
  using: composite
  steps:
    - name: Install council
      shell: bash
      working-directory: ${{ runner.temp }}
      run: |
        python3 -m venv council-venv
        council-venv/bin/pip install --quiet "$GITHUB_ACTION_PATH"
    # council works in a clone of its own, on the base branch, and reads the pull request from git
    # as text. No file of the pull request can become a setting, a module or a hook.
    # Inputs reach the script only as variables, so the shell never takes one for a command.
    - name: Review
      shell: bash
      env:
        GH_TOKEN: ${{ inputs.token }}
        GH_REPO: ${{ github.repository }}
        PULL_REQUEST: ${{ inputs.pull-request }}
        PATHS: ${{ inputs.paths }}
        FOCUS: ${{ inputs.focus }}
        INTENT: ${{ inputs.intent }}
        SEATS: ${{ inputs.seats }}
        THRESHOLD: ${{ inputs.threshold }}
        QUICK: ${{ inputs.quick }}
        EFFORT: ${{ inputs.effort }}
        REVIEW_LANGUAGE: ${{ inputs.language }}
        RELATED_BYTES: ${{ inputs.related-bytes }}
        LOOKUPS: ${{ inputs.lookups }}
        FRESH: ${{ inputs.fresh }}
        MAX_COST: ${{ inputs.max-cost }}
        COMMENT: ${{ inputs.comment }}
        GATE: ${{ inputs.gate }}
      run: |
        if [[ ! $PULL_REQUEST =~ ^[0-9]+$ ]]; then
          echo "::error::council needs a pull request. Run on pull_request, or set the input pull-request to its number."
          exit 2
        fi
        cd "$(mktemp -d "$RUNNER_TEMP/council.XXXXXX")"
        base=$(gh pr view "$PULL_REQUEST" --json baseRefName --jq .baseRefName)
        GIT_LFS_SKIP_SMUDGE=1 git clone --quiet --single-branch --branch="$base" \
          --config credential.helper='!gh auth git-credential' "$GITHUB_SERVER_URL/$GH_REPO" .

        flags=(--pr "$PULL_REQUEST" --format github --no-memory)
        option() { [[ -z $2 ]] || flags+=("--$1=$2"); }
        option focus "$FOCUS"
        option intent "$INTENT"
        option seats "$SEATS"
        option threshold "$THRESHOLD"
        option effort "$EFFORT"
        option language "$REVIEW_LANGUAGE"
        option related-bytes "$RELATED_BYTES"
        option lookups "$LOOKUPS"
        option max-cost "$MAX_COST"
        if [[ $FRESH == true ]]; then flags+=(--fresh); else flags+=(--if-changed); fi
        [[ $QUICK != true ]] || flags+=(--quick)
        [[ $COMMENT != true ]] || flags+=(--comment)
        [[ $GATE != false ]] || flags+=(--exit-zero)
        flags+=(--)
        while read -r path; do [[ -z $path ]] || flags+=("$path"); done <<<"${PATHS//$'\r'/}"
        "$RUNNER_TEMP/council-venv/bin/council" review "${flags[@]}"
