on: {push: {branches: [main]}, pull_request: {types: [opened, synchronize, reopened, labeled, unlabeled]}}
permissions: {contents: read}
env:
  ACCEPT: ${{ contains(github.event.pull_request.labels.*.name, 'accept-gate-changes') || '' }}
  LOG: kernelgraph-${{ github.event_name == 'push' && 'main' || github.sha }}-
jobs:
  test:
    strategy: {fail-fast: false, matrix: {host: [h100, rtx4090]}}
    runs-on: [self-hosted, "gpu-${{ matrix.host }}"]
    steps:
      - {uses: actions/checkout@v4, with: {fetch-depth: 0}}
      - run: cmake -B build && cmake --build build
      - run: kernelgraph run --host "${{ matrix.host }}" --out runs -- ctest --test-dir build
      - {uses: actions/upload-artifact@v4, if: always(), with: {name: "${{ matrix.host }}", path: runs}}
  gate: # Make this the required check. See kernelgraph's examples/ci.
    needs: test
    if: always() # GitHub takes a skipped job for a pass.
    runs-on: self-hosted
    concurrency: kernelgraph-${{ github.ref }}
    steps:
      - {uses: actions/checkout@v4, with: {fetch-depth: 0}}
      - {uses: actions/download-artifact@v4, with: {path: runs}}
      - uses: actions/cache/restore@v4
        with: {path: .kernelgraph, key: "${{ env.LOG }}", restore-keys: kernelgraph-main-,
               fail-on-cache-miss: "${{ github.event_name != 'push' && !env.ACCEPT }}"}
      - run: kernelgraph gate . runs --data .kernelgraph ${ACCEPT:+--accept-changes} --format github --report "markdown=$GITHUB_STEP_SUMMARY"
      - {uses: actions/cache/save@v4, if: always(),
         with: {path: .kernelgraph, key: "${{ env.LOG }}${{ github.run_id }}-${{ github.run_attempt }}"}}
      - if: needs.test.result != 'success' || github.run_attempt != 1
        run: echo "::error::A host's job did not succeed, or this is a re-run, which may hide a failure."; exit 2
