apiVersion: 1
providers:
  - name: Reticent
    type: file
    options: {path: /etc/grafana/dashboards}
