# For .gitlab-ci.yml. A server, named by the variable KERNELGRAPH_SERVER, keeps the results of all builds, so a
# kernel whose `sources` have not changed is not tested again.
# The runners have kernelgraph on their PATH, and a tag for each host of kernelgraph.yaml.
workflow:
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
    - if: $CI_COMMIT_BRANCH == $CI_DEFAULT_BRANCH

stages: [measure, gate]

measure:
  stage: measure
  parallel:
    matrix:
      - HOST: [h100, rtx4090]
  tags: [$HOST]
  script:
    - cmake -S . -B build -DCMAKE_BUILD_TYPE=Release && cmake --build build
    - mkdir -p results
    - tests=$(kernelgraph gate . --build "$CI_COMMIT_SHA" --list-missing --host "$HOST")
    # A failure that is in the file is for the gate to report. Any other, such as a crash, has to stop the job.
    - |
      if [ -n "$tests" ]; then
        build/kernels_test --gtest_filter="$(echo "$tests" | paste -sd:)" --gtest_output=xml:results/tests.xml ||
          grep -q '<failure' results/tests.xml
      fi
    - build/kernels_bench --benchmark_repetitions=5 --benchmark_out=results/bench.json
    - kernelgraph ingest . "$HOST=results" --build "$CI_COMMIT_SHA"

gate:
  stage: gate
  when: always
  script:
    # What reaches the default branch was accepted in its merge request.
    - |
      case "$CI_PIPELINE_SOURCE,$CI_MERGE_REQUEST_LABELS," in
        push,* | *,accept-gate-changes,*) accept=--accept-changes ;;
      esac
    - >-
      kernelgraph gate . --build "$CI_COMMIT_SHA" --baseline "${CI_MERGE_REQUEST_DIFF_BASE_SHA:-$CI_COMMIT_BEFORE_SHA}"
      ${accept:-} --report junit=gate.xml --report markdown=gate.md
  artifacts:
    when: always
    paths: [gate.md]
    reports:
      junit: gate.xml
