global:
  scrape_interval: 15s
  evaluation_interval: 15s

rule_files:
  - alerts.yml

scrape_configs:
  - job_name: reticent
    # The name resolves to every worker of docker-compose.yml. For one bot on this host, use instead:
    #   static_configs: [{targets: ["127.0.0.1:9464"]}]
    dns_sd_configs:
      - names: [workers]
        type: A
        port: 9464
        refresh_interval: 15s
