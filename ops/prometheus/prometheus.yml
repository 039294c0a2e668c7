# Put the service's token in the file that `credentials_file` names.
global:
  scrape_interval: 30s
rule_files:
  - alerts.yml
scrape_configs:
  - job_name: hotwash
    authorization:
      credentials_file: hotwash.token
    static_configs:
      # One API process is enough: each gives the figures of the whole service.
      - targets: ["127.0.0.1:8470"]
