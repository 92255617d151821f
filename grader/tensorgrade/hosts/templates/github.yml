# Checks the public cases on every push. The score is feedback, and not a grade.
name: Check
on: [push, workflow_dispatch]
permissions:
  contents: read
concurrency:
  group: check-${{ github.ref }}
  cancel-in-progress: true
jobs:
  check:
    runs-on: ubuntu-latest
    timeout-minutes: 20
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: "3.12"
      # The cache is saved before the check, since most pushes fail some task and a failed job saves nothing.
      - id: cache
        uses: actions/cache/restore@v4
        with:
          path: ~/.cache/pip
          key: pip-${{ hashFiles('tensorgrade-*.whl') }}
      - name: Install
        run: |
          pip install torch --index-url @cpu_index@
          pip install ./tensorgrade-*.whl @packages@
      - if: steps.cache.outputs.cache-hit != 'true'
        uses: actions/cache/save@v4
        with:
          path: ~/.cache/pip
          key: ${{ steps.cache.outputs.cache-primary-key }}
      - name: Check
        run: tensorgrade check --html report.html
      - uses: actions/upload-artifact@v4
        if: ${{ !cancelled() }}
        with:
          name: report
          path: report.html
