# Copy to .github/workflows/lakegate.yml, and make the job a required check.
# Fill in LAKEGATE_SOURCE below. The live checks run once the repository variable AZURE_CLIENT_ID is set,
# and the data diff once LAKEGATE_BASE_ENV is too.
name: Lakegate

on:
  pull_request:
    # `edited` is included because the description can list tables and set the scope.
    types: [opened, edited, reopened, synchronize]
  merge_group: # a merge queue waits for each required check

env:
  # A git URL (git+https://...@<tag>) or the path of a wheel. It is here because a fork's run gets no variables.
  LAKEGATE_SOURCE: ""

permissions: {}

concurrency:
  group: lakegate-${{ github.event.pull_request.number || github.ref }}
  cancel-in-progress: true

jobs:
  gate:
    runs-on: ubuntu-latest
    timeout-minutes: 90
    permissions:
      contents: read
      pull-requests: write # to post the comment
      id-token: write # to sign in to Fabric without a secret
    env:
      ALLOWED_NOTEBOOK_WORKSPACE_IDS: ${{ vars.ALLOWED_NOTEBOOK_WORKSPACE_IDS }}
      ALLOWED_LAKEHOUSE_WORKSPACE_IDS: ${{ vars.ALLOWED_LAKEHOUSE_WORKSPACE_IDS }}
      ENABLE_PR_RUNTIME_OVERRIDES: ${{ vars.ENABLE_PR_RUNTIME_OVERRIDES }}
      AZURE_CLIENT_ID: ${{ vars.AZURE_CLIENT_ID }}
      AZURE_TENANT_ID: ${{ vars.AZURE_TENANT_ID }}
      LAKEGATE_ENV: ${{ vars.LAKEGATE_ENV }}
      LAKEGATE_BASE_ENV: ${{ vars.LAKEGATE_BASE_ENV }}
      FABRIC_WORKSPACE_ID: ${{ vars.FABRIC_WORKSPACE_ID }}
      FABRIC_LAKEHOUSE_ID: ${{ vars.FABRIC_LAKEHOUSE_ID }}
      FABRIC_LAKEHOUSE_WORKSPACE_ID: ${{ vars.FABRIC_LAKEHOUSE_WORKSPACE_ID }}
    steps:
      - uses: actions/checkout@v5
        with:
          fetch-depth: 0 # the gate compares with the merge base
          persist-credentials: false

      - uses: actions/setup-python@v6
        with:
          python-version: "3.13"

      - name: Install Lakegate
        env:
          LAKEGATE_SOURCE_TOKEN: ${{ secrets.LAKEGATE_SOURCE_TOKEN }} # only for a private repository
        # Git asks for the token if it needs one, so the token is in no URL and no log.
        run: |
          export GIT_CONFIG_COUNT=1 GIT_CONFIG_KEY_0=credential.helper
          export GIT_CONFIG_VALUE_0='!f() { echo username=x-access-token; echo "password=$LAKEGATE_SOURCE_TOKEN"; }; f'
          python -m pip install "${LAKEGATE_SOURCE:?Set it to a git URL or to the path of a wheel}"

      - name: Gate
        run: lakegate gate --save "$RUNNER_TEMP/lakegate"

      - name: Live checks
        id: live
        if: github.event_name == 'pull_request' && vars.AZURE_CLIENT_ID != '' && !github.event.pull_request.head.repo.fork
        continue-on-error: true
        timeout-minutes: 45
        # A cancelled step signals only its first process. With exec that is Lakegate, which cancels its Spark jobs.
        run: |
          reports="$RUNNER_TEMP/lakegate"
          exec lakegate check --fabric --from-gate "$reports/gate.json" --mode hard --timeout 2400 --format markdown > "$reports/live.md"

      - name: Report the live checks
        if: steps.live.outcome != 'skipped'
        env:
          OUTCOME: ${{ steps.live.outcome }}
        run: |
          reports="$RUNNER_TEMP/lakegate"
          [ "$OUTCOME" = success ] || echo "::warning::The live checks failed or gave no verdict. They do not block."
          [ -s "$reports/live.md" ] || echo "The live checks gave no verdict. The log says why." > "$reports/live.md"
          cat "$reports/live.md" >> "$GITHUB_STEP_SUMMARY"

      - name: Data diff
        id: diff
        if: ${{ !cancelled() && steps.live.outcome != 'skipped' && vars.LAKEGATE_BASE_ENV != '' }}
        continue-on-error: true
        timeout-minutes: 35
        run: |
          reports="$RUNNER_TEMP/lakegate"
          exec lakegate diff --fabric --from-gate "$reports/gate.json" --base-env "$LAKEGATE_BASE_ENV" --mode hard --timeout 1800 --format markdown > "$reports/diff.md"

      - name: Report the data diff
        if: ${{ !cancelled() && steps.diff.outcome != 'skipped' }}
        env:
          OUTCOME: ${{ steps.diff.outcome }}
        run: |
          reports="$RUNNER_TEMP/lakegate"
          [ "$OUTCOME" = success ] || echo "::warning::The data differs, or could not be compared. That does not block."
          [ -s "$reports/diff.md" ] || echo "The data diff gave no verdict. The log says why." > "$reports/diff.md"
          cat "$reports/diff.md" >> "$GITHUB_STEP_SUMMARY"

      - name: Comment
        # A fork's token cannot write comments. The summary and the annotations have the same report.
        if: ${{ !cancelled() && github.event_name == 'pull_request' && !github.event.pull_request.head.repo.fork }}
        continue-on-error: true
        env:
          GITHUB_TOKEN: ${{ github.token }}
        run: lakegate gate comment "$RUNNER_TEMP/lakegate/gate.md" "$RUNNER_TEMP/lakegate/diff.md" "$RUNNER_TEMP/lakegate/live.md"
