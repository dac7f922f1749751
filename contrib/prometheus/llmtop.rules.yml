# Example alerts on the metrics of 'llmtop prometheus'. Name this file under rule_files in prometheus.yml, and fit the
# thresholds to your programs.
groups:
  - name: llmtop
    rules:
      # A leak lifts a tag's floor, which a spike or a sawtooth does not. Two rises in a row rule out a single step.
      - alert: LlmTagLeaking
        expr: |
          min_over_time(llm_heap_bytes[30m]) - min_over_time(llm_heap_bytes[30m] offset 1h) > 16 * 2^20
          and
          min_over_time(llm_heap_bytes[30m] offset 1h) - min_over_time(llm_heap_bytes[30m] offset 2h) > 16 * 2^20
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: '{{ $labels.tag }} in {{ $labels.program }} grew by {{ $value | humanize1024 }}B in an hour'
          description: 'On {{ $labels.instance }}, run: llmtop {{ $labels.pid }}'

      - alert: LlmMemoryRunningOut
        expr: llm_available_bytes < llm_rss_bytes / 10
        for: 5m
        labels:
          severity: critical
        annotations:
          summary: '{{ $labels.program }} on {{ $labels.instance }} has {{ $value | humanize1024 }}B of room left'

      # llmtop removes its file when it stops, unless it is killed outright or hangs.
      - alert: LlmMetricsStale
        expr: time() - node_textfile_mtime_seconds{file=~".*llmtop[^/]*"} > 300
        labels:
          severity: warning
        annotations:
          summary: '{{ $labels.file }} on {{ $labels.instance }} is no longer kept up to date'
