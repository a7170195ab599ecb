kernelgraph_test(server access_test.cc cache_test.cc job_queue_test.cc worker_registry_test.cc
  history_test.cc old_builds_test.cc project_test.cc prune_test.cc
  result_verdicts_test.cc run_verdicts_test.cc weaker_gate_test.cc)
