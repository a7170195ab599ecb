# For .gitlab-ci.yml, with no server. Turn on "Pipelines must succeed". See kernelgraph's examples/ci.
workflow:
  rules:
    - {if: $CI_PIPELINE_SOURCE == "merge_request_event", variables: {LOG: $CI_COMMIT_SHA}}
    - {if: $CI_COMMIT_BRANCH == $CI_DEFAULT_BRANCH, variables: {LOG: main}}
variables: {GIT_DEPTH: "0"}
stages: [test, gate]

test:
  stage: test
  parallel: {matrix: [{HOST: [h100, rtx4090]}]}
  tags: [gpu-$HOST]
  script:
    - cmake -B build
    - cmake --build build
    - kernelgraph run --host "$HOST" --out runs -- ctest --test-dir build
    - test "${CI_JOB_RETRY_COUNT:?needs GitLab 19.3}" = 0 || { echo "A retry may hide a failure."; exit 2; }
  artifacts: {when: always, paths: [runs]}

gate:
  stage: gate
  when: always
  resource_group: kernelgraph-$CI_COMMIT_REF_SLUG
  cache: {key: kernelgraph-$LOG, fallback_keys: [kernelgraph-main], paths: [.kernelgraph], when: always, unprotect: true}
  script:
    - case ",$CI_MERGE_REQUEST_LABELS," in *,accept-gate-changes,*) accept=yes ;; *) accept= ;; esac
    - test -d .kernelgraph || test "$LOG" = main || test "$accept" || { echo "Main's log is not cached."; exit 2; }
    - kernelgraph gate . runs --data .kernelgraph ${accept:+--accept-changes} --report junit=gate.xml
  artifacts: {when: always, reports: {junit: gate.xml}}
