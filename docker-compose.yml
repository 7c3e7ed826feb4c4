# Kafka, Reticent, Prometheus and Grafana on one host. Put the secrets in .env, and the settings in deploy/reticent.toml.
# docs/deployment.md explains it.
#
#   docker compose up --build --detach --scale workers=3
name: reticent

x-reticent: &reticent
  build: {context: ., dockerfile: deploy/Dockerfile}
  env_file: [{path: .env, required: false}] # with any variable that a setting names as ${NAME}
  environment:
    - GRAFANA_PASSWORD= # it is in .env too, and the bot has no use for it
    - RETICENT_TELEGRAM_TOKEN
    - RETICENT_DISCORD_TOKEN
    - RETICENT_MATRIX_TOKEN
    - RETICENT_MATRIX_PASSWORD
    - RETICENT_LLM_API_KEY
    - RETICENT_AUDIO_API_KEY
    - RETICENT_EMBEDDING_API_KEY
    - RETICENT_HTTP_TOKEN
    - RETICENT_CONSOLE_TOKEN
    - RETICENT_CONSOLE_VIEW_TOKEN
    - RETICENT_KAFKA_PASSWORD
  volumes:
    - ./deploy/reticent.toml:/etc/reticent/reticent.toml:ro
    - /var/tmp # idle chats' state leaves memory for a scratch file here
  extra_hosts: ["host.docker.internal:host-gateway"] # for a model server on this host
  read_only: true
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  stop_grace_period: 15s
  restart: unless-stopped
  depends_on:
    kafka: {condition: service_healthy}

services:
  kafka:
    image: apache/kafka:4.1.1
    environment:
      KAFKA_NODE_ID: 1
      KAFKA_PROCESS_ROLES: broker,controller
      KAFKA_LISTENERS: INSIDE://:19092,HOST://:9092,CONTROLLER://:9093
      KAFKA_ADVERTISED_LISTENERS: INSIDE://kafka:19092,HOST://127.0.0.1:9092
      KAFKA_LISTENER_SECURITY_PROTOCOL_MAP: INSIDE:PLAINTEXT,HOST:PLAINTEXT,CONTROLLER:PLAINTEXT
      KAFKA_INTER_BROKER_LISTENER_NAME: INSIDE
      KAFKA_CONTROLLER_LISTENER_NAMES: CONTROLLER
      KAFKA_CONTROLLER_QUORUM_VOTERS: 1@localhost:9093
      KAFKA_LOG_DIRS: /var/lib/kafka/data
      KAFKA_AUTO_CREATE_TOPICS_ENABLE: "false"
      KAFKA_OFFSETS_TOPIC_REPLICATION_FACTOR: 1
      KAFKA_TRANSACTION_STATE_LOG_REPLICATION_FACTOR: 1
      KAFKA_TRANSACTION_STATE_LOG_MIN_ISR: 1
    ports: ["127.0.0.1:9092:9092"]
    volumes: ["kafka:/var/lib/kafka/data"]
    healthcheck:
      test: [CMD, /opt/kafka/bin/kafka-broker-api-versions.sh, --bootstrap-server, "kafka:19092"]
      interval: 30s
      timeout: 20s
      start_period: 60s
    restart: unless-stopped

  # Only one process may poll a platform, so this one is never scaled.
  intake:
    <<: *reticent
    command: [run, --role, intake]
    # The HTTP API, the webhook and the console, once they are turned on.
    ports: ["127.0.0.1:8080:8080", "127.0.0.1:8081:8081", "127.0.0.1:8470:8470"]
    networks:
      default:
        aliases: [workers] # the name by which Prometheus finds every process

  workers:
    <<: *reticent
    command: [run, --role, fold, --role, llm, --role, delivery, --role, insights]
    deploy: {replicas: 2}

  # The Faust tables of docs/faust.md. It starts, and adds its topics, only with `--profile faust`.
  faust:
    <<: *reticent
    command: [run, --role, faust]
    profiles: [faust]
    networks:
      default:
        aliases: [workers]

  prometheus:
    image: prom/prometheus:v3.5.0
    ports: ["127.0.0.1:9090:9090"]
    volumes: ["./deploy/prometheus:/etc/prometheus:ro", "prometheus:/prometheus"]
    healthcheck:
      test: [CMD, wget, -q, --spider, "http://127.0.0.1:9090/-/ready"]
      interval: 15s
    restart: unless-stopped

  grafana:
    image: grafana/grafana:12.1.0
    environment:
      GF_SECURITY_ADMIN_PASSWORD: ${GRAFANA_PASSWORD:?choose a password for Grafana, and put it in .env}
      GF_ANALYTICS_REPORTING_ENABLED: "false"
    ports: ["127.0.0.1:3000:3000"]
    volumes:
      - ./deploy/grafana/provisioning:/etc/grafana/provisioning:ro
      - ./deploy/grafana/dashboards:/etc/grafana/dashboards:ro
      - grafana:/var/lib/grafana
    healthcheck:
      test: [CMD, wget, -q, --spider, "http://127.0.0.1:3000/api/health"]
      interval: 15s
    restart: unless-stopped
    depends_on:
      prometheus: {condition: service_healthy}

volumes:
  kafka:
  prometheus:
  grafana:
