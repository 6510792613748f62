sources += files(
  'all_netns.c', 'bpf_storage.c', 'close_events.c', 'destroy.c', 'diag.c', 'dump_file.c',
  'families.c', 'inet.c', 'live.c', 'netns_prune.c', 'netns_tour.c', 'port_boxes.c', 'procfs.c',
  'procfs_rows.c', 'pump.c', 'repeats.c', 'summary.c',
  'survey.c', 'survey_program.c', 'tcp_bound.c', 'tcp_split.c', 'tcp_walk.c', 'trace.c',
  'unix.c',
)
