# For .gitlab-ci.yml, with a server. Turn on "Pipelines must succeed". See kernelgraph's examples/ci.
workflow:
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
    - if: $CI_COMMIT_BRANCH == $CI_DEFAULT_BRANCH
variables: {GIT_DEPTH: "0"}
stages: [test, gate]

test:
  stage: test
  parallel: {matrix: [{HOST: [h100, rtx4090]}]}
  tags: [gpu-$HOST]
  script:
    - cmake -B build
    - cmake --build build
    - kernelgraph run --host "$HOST" -- ctest --test-dir build

gate:
  stage: gate
  when: always
  script:
    - case ",$CI_MERGE_REQUEST_LABELS," in *,accept-gate-changes,*) accept=yes ;; *) accept= ;; esac
    - kernelgraph gate . ${accept:+--accept-changes} --report junit=gate.xml
  artifacts: {when: always, reports: {junit: gate.xml}}
