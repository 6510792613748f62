sources += files(
  'column.c', 'csv.c', 'csv_rows.c', 'diff.c', 'exact.c', 'findings_data.c', 'findings_text.c',
  'json.c', 'json_rows.c', 'metric.c', 'plot.c', 'prometheus.c', 'report.c', 'ss_bpf.c',
  'ss_grid.c', 'ss_info.c', 'ss_layers.c', 'ss_members.c', 'ss_protocols.c', 'ss_rare.c',
  'ss_table.c', 'ss_tokens.c', 'text_rows.c',
)
