sources += files(
  'arena.c', 'bpf.c', 'buf.c', 'clock.c', 'dynlib.c', 'error.c', 'escape.c', 'file.c', 'fmt.c',
  'map.c', 'mem.c', 'netns.c', 'proc.c', 'quantity.c', 'scale.c', 'suggest.c', 'thread.c',
)
