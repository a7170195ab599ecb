# For .gitlab-ci.yml. A server, named by the variable KERNELGRAPH_SERVER, keeps the results of all builds, so a
# kernel whose `sources` have not changed is not tested again.
# The runners have kernelgraph, curl and jq on their PATH, and a tag for each host of kernelgraph.yaml.
# READ_API_TOKEN is a project access token with the scope read_api. To make the first baseline, or accept slower
# times, run a pipeline on the default branch with NEW_BASELINE=true: it judges parity alone.
workflow:
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
    - if: $CI_COMMIT_BRANCH == $CI_DEFAULT_BRANCH

stages: [baseline, measure, gate]

# The last commit that passed. Against any earlier commit, the next push would heal a regression.
baseline:
  stage: baseline
  script:
    - |
      if [ "$NEW_BASELINE,$CI_COMMIT_BRANCH" = "true,$CI_DEFAULT_BRANCH" ]; then
        echo "AGAINST=--checks=parity" > baseline.env
      else
        curl --fail --silent --show-error --header "PRIVATE-TOKEN: $READ_API_TOKEN" --output passed.json \
          "$CI_API_V4_URL/projects/$CI_PROJECT_ID/pipelines?ref=$CI_DEFAULT_BRANCH&status=success"
        sha=$(jq -er 'map(.sha | select(. != env.CI_COMMIT_SHA))[0]' passed.json) ||
          { echo "No pipeline has passed yet; run one with NEW_BASELINE=true."; exit 2; }
        echo "AGAINST=--baseline=$sha" > baseline.env
      fi
  artifacts:
    reports:
      dotenv: baseline.env

measure:
  stage: measure
  parallel:
    matrix:
      - HOST: [h100, rtx4090]
  tags: [$HOST]
  script:
    - cmake -S . -B build -DCMAKE_BUILD_TYPE=Release && cmake --build build
    - mkdir -p results
    - tests=$(kernelgraph gate . --build "$CI_COMMIT_SHA" "$AGAINST" --list-missing --host "$HOST")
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
      kernelgraph gate . --build "$CI_COMMIT_SHA" "$AGAINST"
      ${accept:-} --report junit=gate.xml --report markdown=gate.md
  artifacts:
    when: always
    paths: [gate.md]
    reports:
      junit: gate.xml
