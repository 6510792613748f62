sources += files(
  'activity.c', 'cgroup.c', 'cgroup_path.c', 'container.c', 'deputy.c', 'fd_iterator.c',
  'fd_refresh.c', 'fd_scan.c', 'fd_table.c', 'holder_index.c', 'json_peek.c', 'live_host.c',
  'machine.c', 'memo.c', 'owners.c', 'process.c', 'resolver.c', 'rpcbind.c', 'services.c', 'task.c',
)
