# For .github/workflows. LEAKLAB names a wheel or a checkout of leaklab.
name: side channels
on: [pull_request]
permissions: {contents: read, security-events: write}
jobs:
  leaklab:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with: {python-version: "3.12"}
      - uses: actions/cache@v4
        with: {path: ~/.cache/leaklab, key: leaklab}
      - run: pip install "$LEAKLAB"
        env: {LEAKLAB: "${{ vars.LEAKLAB }}"}
      - run: >-
          leaklab run spec.yaml --baseline baseline.json
          --sarif leaklab.sarif --summary "$GITHUB_STEP_SUMMARY"
      - if: always()
        uses: github/codeql-action/upload-sarif@v3
        with: {sarif_file: leaklab.sarif}
