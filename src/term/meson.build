sources += files(
  'rescue.c', 'term.c',
)
