sources += files(
  'changes.c', 'compare.c', 'curve.c', 'highlights.c', 'last_owners.c', 'meter.c', 'occasion.c',
  'period.c', 'tracker.c',
)
