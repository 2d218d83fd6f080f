# Copy to .github/workflows/council.yml, and put the repository and commit that you use in `uses`.
name: council

on:
  pull_request:
  # A pull request from a fork, or from Dependabot, gets no keys. A maintainer starts its review:
  #   gh workflow run council.yml -f pull-request=123
  # That is safe only because no step here checks out or runs its code. Do not add one.
  workflow_dispatch:
    inputs:
      pull-request:
        description: The number of the pull request to review.
        required: true

permissions:
  contents: read
  pull-requests: write

concurrency:
  group: council-${{ github.event.pull_request.number || inputs.pull-request }}
  cancel-in-progress: true

jobs:
  review:
    runs-on: ubuntu-latest
    timeout-minutes: 30
    steps:
      # It fails, since GitHub counts a skipped job as a required check that passed.
      - name: Wait for a maintainer
        if: github.event_name == 'pull_request' && (github.event.pull_request.head.repo.full_name != github.repository || github.actor == 'dependabot[bot]')
        env:
          NUMBER: ${{ github.event.pull_request.number }}
        run: |
          echo "::error::Not reviewed. A maintainer can run: gh workflow run council.yml -f pull-request=$NUMBER"
          exit 1
      - uses: OWNER/council@COMMIT
        with:
          pull-request: ${{ github.event.pull_request.number || inputs.pull-request }}
        env:
          ANTHROPIC_API_KEY: ${{ secrets.ANTHROPIC_API_KEY }}
          OPENAI_API_KEY: ${{ secrets.OPENAI_API_KEY }}
