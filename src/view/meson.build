sources += files(
  'cells.c', 'chooser.c', 'detail.c', 'dialogs.c', 'editor.c', 'events.c', 'field_sheet.c',
  'frame.c', 'grid.c', 'groups.c', 'header.c', 'help.c', 'hints.c', 'journal.c', 'keys.c',
  'layout.c', 'meters.c', 'path.c', 'plots.c', 'problems.c', 'ranking.c', 'reach.c', 'scene.c',
  'series.c', 'sheet.c', 'short_lived.c', 'sockets.c', 'table.c', 'timeline.c', 'view.c',
  'widgets.c', 'wording.c',
)
