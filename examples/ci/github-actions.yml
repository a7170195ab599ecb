# For .github/workflows. It needs no server: the baseline is the last run on main that passed.
# The runners have kernelgraph and gh on their PATH, and the label gpu-HOST for a host of kernelgraph.yaml.
name: kernels

on:
  push:
    branches: [main]
  pull_request:
    types: [opened, synchronize, reopened, labeled, unlabeled]
  workflow_dispatch:
    inputs:
      new_baseline:
        description: On main, judge parity alone, and make this run's times the baseline
        type: boolean

permissions:
  actions: read
  contents: read

defaults:
  run:
    shell: bash

jobs:
  measure:
    strategy:
      fail-fast: false
      matrix:
        host: [h100, rtx4090]
    runs-on: [self-hosted, "gpu-${{ matrix.host }}"]
    steps:
      - uses: actions/checkout@v4
      - run: cmake -S . -B build -DCMAKE_BUILD_TYPE=Release && cmake --build build
      - name: Test
        run: build/kernels_test --gtest_output=xml:results/tests.xml
      - name: Benchmark
        if: ${{ !cancelled() }}
        run: build/kernels_bench --benchmark_repetitions=5 --benchmark_out=results/bench.json
      - uses: actions/upload-artifact@v4
        if: ${{ !cancelled() }}
        with:
          name: ${{ matrix.host }}
          path: results

  gate:
    needs: measure
    # GitHub takes a skipped job for a pass, so this one runs whatever became of the hosts.
    if: always()
    runs-on: self-hosted
    steps:
      - uses: actions/checkout@v4
        with:
          path: checkout
          fetch-depth: 0
      - name: Fetch the results, and the baseline with its own settings
        working-directory: checkout
        env:
          GH_TOKEN: ${{ github.token }}
        run: |
          rm -rf ../results ../baseline && mkdir -p ../results ../baseline/results ../baseline/checkout
          gh run download "$GITHUB_RUN_ID" --dir ../results || echo "No host has reported."
          # A fork's branch may be called main too.
          gh run list --workflow "$GITHUB_WORKFLOW" --branch main --status success --json databaseId,headSha,event \
            --jq 'map(select(.event != "pull_request"))[:1][] | "\(.databaseId) \(.headSha)"' > ../baseline/run
          if read -r id sha < ../baseline/run; then
            gh run download "$id" --dir ../baseline/results || echo "The baseline's results have expired."
            git archive "$sha" | tar -x -C ../baseline/checkout
          fi
      - name: Gate
        env:
          NEW_BASELINE: ${{ inputs.new_baseline == true && github.ref == 'refs/heads/main' }}
          MEASURED: ${{ needs.measure.result }}
          # What reaches main was accepted in its pull request.
          ACCEPTED: ${{ github.event_name == 'push' || contains(github.event.pull_request.labels.*.name, 'accept-gate-changes') }}
        run: |
          shopt -s nullglob
          arguments=(checkout --build "$GITHUB_SHA")
          for folder in results/*; do arguments+=("${folder##*/}=$folder"); done
          if [[ $NEW_BASELINE == true ]]; then
            arguments+=(--checks parity)
          else
            arguments+=(--baseline-files baseline/checkout)
            for folder in baseline/results/*; do arguments+=(--baseline-files "${folder##*/}=$folder"); done
            if [[ $ACCEPTED == true ]]; then arguments+=(--accept-changes); fi
          fi
          kernelgraph gate "${arguments[@]}" --format github --report "markdown=$GITHUB_STEP_SUMMARY"
          # A crash, or a failure that the files do not show.
          if [[ $MEASURED != success ]]; then echo "::error::A host's job did not succeed."; exit 2; fi
