# For `promtool test rules`. A sample comes every four minutes.
rule_files: [rules.json]
evaluation_interval: 1m

tests:
  - name: no Pod leads
    interval: 4m
    input_series:
      - series: kube_reclaim_leader{namespace="kube-reclaim",job="kube-reclaim"}
        values: 0x60
    promql_expr_test:
      - expr: &firing count by (alertname, cluster) (ALERTS{alertstate="firing"})
        eval_time: 10m
        exp_samples: []
      - expr: *firing
        eval_time: 20m
        exp_samples:
          - { labels: '{alertname="KubeReclaimNoScan"}', value: 1 }
          - { labels: '{alertname="KubeReclaimNoSweep"}', value: 1 }

  - name: the scans of b never succeed, and its sweeps stop after 40 minutes
    interval: 4m
    input_series:
      - series: kube_reclaim_task_interval_seconds{namespace="kube-reclaim",job="kube-reclaim",task="scan"}
        values: 900x60
      - series: kube_reclaim_task_interval_seconds{namespace="kube-reclaim",job="kube-reclaim",task="sweep"}
        values: 900x60
      - series: kube_reclaim_last_success_timestamp_seconds{namespace="kube-reclaim",job="kube-reclaim",cluster="a",task="scan"}
        values: 0+240x60
      - series: kube_reclaim_last_success_timestamp_seconds{namespace="kube-reclaim",job="kube-reclaim",cluster="a",task="sweep"}
        values: 0+240x60
      - series: kube_reclaim_last_success_timestamp_seconds{namespace="kube-reclaim",job="kube-reclaim",cluster="b",task="scan"}
        values: 0x60
      - series: kube_reclaim_last_success_timestamp_seconds{namespace="kube-reclaim",job="kube-reclaim",cluster="b",task="sweep"}
        values: 0+240x10 2400x50
    promql_expr_test:
      - expr: *firing
        eval_time: 55m
        exp_samples: []
      - expr: *firing
        eval_time: 70m
        exp_samples:
          - { labels: '{alertname="KubeReclaimNoScan",cluster="b"}', value: 1 }
      - expr: *firing
        eval_time: 110m
        exp_samples:
          - { labels: '{alertname="KubeReclaimNoScan",cluster="b"}', value: 1 }
          - { labels: '{alertname="KubeReclaimNoSweep",cluster="b"}', value: 1 }

  - name: a critical problem comes and goes, while warnings and another release raise nothing
    interval: 4m
    input_series:
      - series: kube_reclaim_task_interval_seconds{namespace="kube-reclaim",job="kube-reclaim",task="scan"}
        values: 900x60
      - series: kube_reclaim_task_interval_seconds{namespace="kube-reclaim",job="kube-reclaim",task="sweep"}
        values: 900x60
      - series: kube_reclaim_last_success_timestamp_seconds{namespace="kube-reclaim",job="kube-reclaim",cluster="a",task="scan"}
        values: 0+240x60
      - series: kube_reclaim_last_success_timestamp_seconds{namespace="kube-reclaim",job="kube-reclaim",cluster="a",task="sweep"}
        values: 0+240x60
      - series: kube_reclaim_problems{namespace="kube-reclaim",job="kube-reclaim",cluster="a",type="dead-webhook",severity="critical"}
        values: 0x4 2x4 0x9
      - series: kube_reclaim_problems{namespace="kube-reclaim",job="kube-reclaim",cluster="b",type="stuck-pod",severity="warning"}
        values: 3x20
      - series: kube_reclaim_problems{namespace="other",job="kube-reclaim",cluster="c",severity="critical"}
        values: 1x20
    promql_expr_test:
      - expr: *firing
        eval_time: 10m
        exp_samples: []
      - expr: *firing
        eval_time: 30m
        exp_samples:
          - { labels: '{alertname="KubeReclaimCriticalProblem",cluster="a"}', value: 1 }
      - expr: *firing
        eval_time: 50m
        exp_samples: []

  - name: releases are held until they are approved
    interval: 4m
    input_series:
      - series: kube_reclaim_task_interval_seconds{namespace="kube-reclaim",job="kube-reclaim",task="scan"}
        values: 900x60
      - series: kube_reclaim_task_interval_seconds{namespace="kube-reclaim",job="kube-reclaim",task="sweep"}
        values: 900x60
      - series: kube_reclaim_last_success_timestamp_seconds{namespace="kube-reclaim",job="kube-reclaim",cluster="a",task="scan"}
        values: 0+240x60
      - series: kube_reclaim_last_success_timestamp_seconds{namespace="kube-reclaim",job="kube-reclaim",cluster="a",task="sweep"}
        values: 0+240x60
      - series: kube_reclaim_findings_total{namespace="kube-reclaim",job="kube-reclaim",pod="one",cluster="a",rule="r",outcome="held"}
        values: 0x3 7x3 14x50
      - series: kube_reclaim_findings_total{namespace="kube-reclaim",job="kube-reclaim",pod="one",cluster="b",rule="r",outcome="waiting"}
        values: 0+9x60
    promql_expr_test:
      - expr: *firing
        eval_time: 10m
        exp_samples: []
      - expr: *firing
        eval_time: 40m
        exp_samples:
          - { labels: '{alertname="KubeReclaimHeldOrFailed",cluster="a"}', value: 1 }
      - expr: *firing
        eval_time: 120m
        exp_samples: []

  - name: a spike in a, one before a new Pod's first scrape in b, and a steady flow in c
    interval: 4m
    input_series:
      - series: kube_reclaim_task_interval_seconds{namespace="kube-reclaim",job="kube-reclaim",task="scan"}
        values: 900x60
      - series: kube_reclaim_task_interval_seconds{namespace="kube-reclaim",job="kube-reclaim",task="sweep"}
        values: 900x60
      - series: kube_reclaim_last_success_timestamp_seconds{namespace="kube-reclaim",job="kube-reclaim",cluster="a",task="scan"}
        values: 0+240x60
      - series: kube_reclaim_last_success_timestamp_seconds{namespace="kube-reclaim",job="kube-reclaim",cluster="a",task="sweep"}
        values: 0+240x60
      - series: kube_reclaim_findings_total{namespace="kube-reclaim",job="kube-reclaim",pod="one",cluster="a",rule="r",outcome="released"}
        values: 0x24 600x35
      - series: kube_reclaim_findings_total{namespace="kube-reclaim",job="kube-reclaim",pod="two",cluster="b",rule="r",outcome="released"}
        values: _x25 600x35
      - series: kube_reclaim_findings_total{namespace="kube-reclaim",job="kube-reclaim",pod="one",cluster="c",rule="r",outcome="released"}
        values: 0+20x60
    promql_expr_test:
      - expr: *firing
        eval_time: 90m
        exp_samples: []
      - expr: *firing
        eval_time: 110m
        exp_samples:
          - { labels: '{alertname="KubeReclaimReleaseSpike",cluster="a"}', value: 1 }
          - { labels: '{alertname="KubeReclaimReleaseSpike",cluster="b"}', value: 1 }
      - expr: *firing
        eval_time: 180m
        exp_samples: []
