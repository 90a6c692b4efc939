# The alerts and the dashboard rely on the job's name, and on a shard label for each target.
global:
  scrape_interval: 15s
rule_files: [alerts.yml]
scrape_configs:
  - job_name: muster
    authorization: {credentials_file: muster-token}
    static_configs:
      - targets: ["127.0.0.1:8000"] # every process of the shard, standbys too
        labels: {shard: main}
