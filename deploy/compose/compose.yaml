# PostgreSQL, a server, and a worker on the CPU's OpenCL. docs/deploy.md says how to fill secrets/.
name: kernelgraph

x-confined: &confined
  restart: unless-stopped
  read_only: true
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  # A worker loads what it has compiled there.
  tmpfs: ["/tmp:exec,mode=1777"]

x-build: &build
  context: ../..
  dockerfile: deploy/Dockerfile
  args: {TOOLKIT: "debian:12-slim"}

services:
  database:
    image: postgres:15
    restart: unless-stopped
    environment:
      POSTGRES_USER: kernelgraph
      POSTGRES_PASSWORD_FILE: /run/secrets/password
    secrets: [password]
    volumes: ["database:/var/lib/postgresql/data"]
    networks: [storage]
    healthcheck:
      # By TCP, which is closed while the image sets up a new database.
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, kernelgraph]
      interval: 2s
      retries: 30

  server:
    <<: *confined
    build: {<<: *build, target: server}
    command:
      - serve
      - --listen=0.0.0.0:7433
      - --http=0.0.0.0:7480
      - --tls-cert=/run/secrets/tls.crt
      - --tls-key=/run/secrets/tls.key
      - --log-format=json
    environment:
      KERNELGRAPH_DATABASE: postgres://kernelgraph@database/kernelgraph
    env_file: secrets/server.env
    secrets: [tls.crt, tls.key]
    ports: ["7433:7433", "7480:7480"]
    networks: [storage, pool]
    stop_grace_period: 30s
    depends_on:
      database: {condition: service_healthy}

  worker:
    <<: *confined
    build: {<<: *build, target: opencl-worker}
    command: [worker, --host=workstation, --backend=opencl, --log-format=json]
    environment:
      KERNELGRAPH_SERVER: server:7433
      KERNELGRAPH_TLS_CA: /run/secrets/tls.crt
      KERNELGRAPH_TOKEN_FILE: /run/secrets/worker.token
      KERNELGRAPH_MACHINE: compose
    secrets: [tls.crt, worker.token]
    volumes: ["cache:/var/cache/kernelgraph"]
    # Probes are other people's code, and have no business with the database.
    networks: [pool]
    stop_grace_period: 10m
    depends_on: [server]

networks:
  storage: {internal: true}
  pool: {}

volumes:
  database: {}
  cache: {}

secrets:
  password: {file: secrets/password}
  tls.crt: {file: secrets/tls.crt}
  tls.key: {file: secrets/tls.key}
  worker.token: {file: secrets/worker.token}
