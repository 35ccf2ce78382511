# Does every ready story of a PRD on a runner of its own, and pushes the merged result to a new
# branch if `go-loop verify` passes. Start it again on that branch for the stories that come next.
#
# Copy it to .github/workflows/. It needs the secret ANTHROPIC_API_KEY, and the variable GO_LOOP
# with where pip finds go-loop, such as git+https://example.com/go-loop.git. Add your project's own
# set-up steps to the jobs "story" and "gate".
name: go-loop

on:
  workflow_dispatch:
    inputs:
      prd:
        description: The PRD's path
        required: true

permissions:
  contents: read

env:
  PRD: ${{ inputs.prd }}
  GO_LOOP: ${{ vars.GO_LOOP }}
  GIT_AUTHOR_NAME: go-loop
  GIT_AUTHOR_EMAIL: go-loop@example.com
  GIT_COMMITTER_NAME: go-loop
  GIT_COMMITTER_EMAIL: go-loop@example.com

jobs:
  plan:
    runs-on: ubuntu-latest
    outputs:
      ready: ${{ steps.plan.outputs.ready }}
    steps:
      - uses: actions/checkout@v4
      - run: pipx install "$GO_LOOP"
      - id: plan
        run: |
          go-loop plan "$PRD" --json >"$RUNNER_TEMP/plan.json"
          echo "ready=$(jq -c .ready "$RUNNER_TEMP/plan.json")" >>"$GITHUB_OUTPUT"

  story:
    needs: plan
    if: needs.plan.outputs.ready != '[]'
    runs-on: ubuntu-latest
    strategy:
      fail-fast: false
      matrix:
        story: ${{ fromJSON(needs.plan.outputs.ready) }}
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0
          persist-credentials: false
      - run: pipx install "$GO_LOOP" && npm install -g @anthropic-ai/claude-code
      - id: story
        env:
          ANTHROPIC_API_KEY: ${{ secrets.ANTHROPIC_API_KEY }}
          STORY: ${{ matrix.story }}
        run: |
          go-loop run "$PRD" --story "$STORY" --no-branch --max-usd 10
          git bundle create "$RUNNER_TEMP/story.bundle" HEAD "^$GITHUB_SHA"
      - uses: actions/upload-artifact@v4
        with:
          name: story-${{ strategy.job-index }}
          path: ${{ runner.temp }}/story.bundle

  gate:
    needs: story
    if: ${{ !cancelled() && needs.story.result != 'skipped' }}
    runs-on: ubuntu-latest
    permissions:
      contents: write
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0
      - uses: actions/download-artifact@v4
        with:
          path: ${{ runner.temp }}/stories
      - run: pipx install "$GO_LOOP"
      - id: gate
        run: |
          echo 'progress.txt merge=union' >>.git/info/attributes
          for bundle in "$RUNNER_TEMP"/stories/*/story.bundle; do
            git pull --no-rebase --no-edit "$bundle" HEAD
          done
          go-loop verify "$PRD"
          git push origin "HEAD:refs/heads/go-loop/run-$GITHUB_RUN_ID"
