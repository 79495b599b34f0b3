# A Flink cluster on one machine. No port is published, since neither Flink nor Beam asks who is calling.
#   export DATA=/path/to/data
#   docker compose -f deploy/flink/compose.yaml run --rm driver /data/letters \
#     --references /data/references --output /data/audit
---
name: inkaudit-flink

x-flink: &flink
  image: flink:1.20
  environment:
    FLINK_PROPERTIES: |
      jobmanager.rpc.address: jobmanager
      taskmanager.numberOfTaskSlots: 2
      taskmanager.memory.process.size: 2g

x-inkaudit: &inkaudit
  image: inkaudit
  build:
    context: ../..
    dockerfile: deploy/Dockerfile
  # The driver and every worker must find the files under the same path.
  volumes:
    - ${DATA:?Set DATA to the folder that holds the input, the store and the output}:/data

services:
  jobmanager:
    <<: *flink
    command: jobmanager
    healthcheck:
      test: [CMD, bash, -c, "echo > /dev/tcp/localhost/8081"]
      interval: 3s
      retries: 20

  taskmanager:
    <<: *flink
    command: taskmanager
    depends_on:
      jobmanager:
        condition: service_healthy

  # Beam's Python workers reach their task manager on localhost.
  workers:
    <<: *inkaudit
    command: --worker_pool
    network_mode: service:taskmanager

  driver:
    <<: *inkaudit
    profiles: [driver]
    depends_on: [workers]
    entrypoint:
      - inkaudit
      - run
      - --runner=FlinkRunner
      - --flink_master=jobmanager:8081
      - --flink_version=1.20
      - --flink_submit_uber_jar
      - --parallelism=2
      - --environment_type=EXTERNAL
      - --environment_config=localhost:50000
      - --sdk_location=container
