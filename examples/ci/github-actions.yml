# Goes in .github/workflows. The variable CLIFT_WHEEL is the URL of Clift's wheel.
name: Kernel tests
on: [push, pull_request]

jobs:
  kernels:
    runs-on: ubuntu-24.04
    permissions:
      contents: read
      security-events: write
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.12"
      - run: examples/ci/pytest.sh "$CLIFT_WHEEL"
        env:
          CLIFT_WHEEL: ${{ vars.CLIFT_WHEEL }}
      # Reports are annotated on the pull request without this step, which adds them to code scanning.
      - uses: github/codeql-action/upload-sarif@v3
        if: ${{ !cancelled() }}
        with:
          sarif_file: reports/clift.sarif
