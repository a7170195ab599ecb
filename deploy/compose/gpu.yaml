# Moves the worker to this machine's NVIDIA GPUs: docker compose -f compose.yaml -f gpu.yaml up
services:
  worker:
    build:
      target: cuda-worker
      # For the Dockerfile's own.
      args: !reset {}
    command: [worker, --host=workstation, --backend=cuda, --log-format=json]
    deploy:
      resources:
        reservations:
          devices:
            - {driver: nvidia, count: all, capabilities: [gpu]}
