# For .github/workflows, with a server. Make `gate` the required check. See kernelgraph's examples/ci.
name: kernels
on:
  push: {branches: [main]}
  pull_request: {types: [opened, synchronize, reopened, labeled, unlabeled]}
  merge_group:
permissions: {contents: read}
env: {KERNELGRAPH_SERVER: "${{ vars.KERNELGRAPH_SERVER }}"}
jobs:
  test:
    strategy: {fail-fast: false, matrix: {host: [h100, rtx4090]}}
    runs-on: [self-hosted, "gpu-${{ matrix.host }}"]
    steps:
      - {uses: actions/checkout@v4, with: {fetch-depth: 0}}
      - run: cmake -B build && cmake --build build
      - run: kernelgraph run --host "$HOST" -- ctest --test-dir build
        env: {HOST: "${{ matrix.host }}", KERNELGRAPH_TOKEN: "${{ secrets.KERNELGRAPH_TOKEN }}"}
  gate:
    needs: test
    if: always() # GitHub takes a skipped job for a pass.
    runs-on: self-hosted
    steps:
      - {uses: actions/checkout@v4, with: {fetch-depth: 0}}
      - run: kernelgraph gate . ${ACCEPT:+--accept-changes} --format github --report "markdown=$GITHUB_STEP_SUMMARY"
        env:
          KERNELGRAPH_TOKEN: ${{ secrets.KERNELGRAPH_TOKEN }}
          ACCEPT: ${{ contains(github.event.pull_request.labels.*.name, 'accept-gate-changes') || '' }}
      - if: needs.test.result != 'success'
        run: echo "::error::A host's job did not succeed."; exit 2
