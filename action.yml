name: council
description: Review a pull request with five perspectives, and fail unless they approve.
inputs:
  seats:
    description: The agents, as for --seats. By default, the APIs that have a key.
    default: ""
  threshold:
    description: The approvals needed.
    default: ""
  max-cost:
    description: The most that one review may cost, in US dollars.
    default: "5"
  comment:
    description: Whether to keep the result as a comment. Needs `pull-requests` write permission.
    default: "true"
  gate:
    description: Whether ITERATE and REJECT fail the job. BLOCKED always does.
    default: "true"
  token:
    description: The token for reading the diff and for commenting.
    default: ${{ github.token }}
runs:
  using: composite
  steps:
    # A fork's code is never checked out or run. Its diff is fetched as text, and council works in
    # an empty folder, so no file of the pull request can become a setting, a module or a hook.
    - name: Install council
      shell: bash
      working-directory: ${{ runner.temp }}
      run: |
        python3 -m venv council-venv
        council-venv/bin/pip install --quiet "$GITHUB_ACTION_PATH"
    - name: Review
      shell: bash
      env:
        GH_TOKEN: ${{ inputs.token }}
        GH_REPO: ${{ github.repository }}
        PULL_REQUEST: ${{ github.event.pull_request.number }}
        BASE: ${{ github.event.pull_request.base.sha }}
        SEATS: ${{ inputs.seats }}
        THRESHOLD: ${{ inputs.threshold }}
        MAX_COST: ${{ inputs.max-cost }}
        COMMENT: ${{ inputs.comment }}
        GATE: ${{ inputs.gate }}
      run: |
        cd "$(mktemp -d "$RUNNER_TEMP/council.XXXXXX")"
        gh api "repos/$GH_REPO/contents/council.toml?ref=$BASE" \
          --header "Accept: application/vnd.github.raw" >council.toml 2>/dev/null || rm council.toml
        flags=(--pr "$PULL_REQUEST" --format github --no-memory --max-cost "$MAX_COST")
        [[ -z $SEATS ]] || flags+=(--seats "$SEATS")
        [[ -z $THRESHOLD ]] || flags+=(--threshold "$THRESHOLD")
        [[ $COMMENT != true ]] || flags+=(--comment)
        [[ $GATE != false ]] || flags+=(--exit-zero)
        "$RUNNER_TEMP/council-venv/bin/council" review "${flags[@]}"
