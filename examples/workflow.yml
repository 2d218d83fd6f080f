# Copy to .github/workflows/council.yml, and put the repository and commit that you use in `uses`.
name: council

# This event gives a fork's pull request the keys. That is safe only because no step here checks out
# or runs its code: do not add one. The environment's required reviewers keep strangers from
# spending your money.
on: pull_request_target

permissions:
  contents: read
  pull-requests: write

concurrency:
  group: council-${{ github.event.pull_request.number }}
  cancel-in-progress: true

jobs:
  review:
    runs-on: ubuntu-latest
    environment: council
    timeout-minutes: 30
    steps:
      - uses: OWNER/council@COMMIT
        env:
          ANTHROPIC_API_KEY: ${{ secrets.ANTHROPIC_API_KEY }}
          OPENAI_API_KEY: ${{ secrets.OPENAI_API_KEY }}
