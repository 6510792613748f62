sources += files(
  'column.c', 'csv.c', 'csv_rows.c', 'diff_data.c', 'diff_text.c', 'exact.c', 'findings_data.c',
  'findings_text.c', 'html.c', 'json.c', 'json_rows.c', 'metric.c', 'plot.c', 'prometheus.c',
  'report.c', 'report_findings.c', 'report_stories.c', 'ss_bpf.c', 'ss_grid.c', 'ss_info.c',
  'ss_layers.c', 'ss_members.c', 'ss_protocols.c', 'ss_rare.c', 'ss_table.c', 'ss_tokens.c',
  'text_rows.c', 'time_axis.c',
)
