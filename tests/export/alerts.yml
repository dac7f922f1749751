# For 'promtool test rules': of a leak, a sawtooth and a single step, only the leak raises the example's alert.
rule_files: [llmtop.rules.yml]
tests:
  - interval: 10m
    input_series:
      - series: 'llm_heap_bytes{instance="box",program="game",pid="7",tag="Leak"}'
        values: '0+10485760x24'
      - series: 'llm_heap_bytes{instance="box",program="game",pid="7",tag="Saw"}'
        values: '0 9e8 0 9e8 0 9e8 0 9e8 0 9e8 0 9e8 0 9e8 0 9e8 0 9e8 0 9e8 0 9e8 0 9e8 0'
      - series: 'llm_heap_bytes{instance="box",program="game",pid="7",tag="Step"}'
        values: '0x18 900000000x6'
    alert_rule_test:
      - eval_time: 4h
        alertname: LlmTagLeaking
        exp_alerts:
          - exp_labels: {severity: warning, instance: box, program: game, pid: '7', tag: Leak}
            exp_annotations:
              summary: Leak in game grew by 60MiB in an hour
              description: 'On box, run: llmtop 7'
