sources += files(
  'cells.c', 'chooser.c', 'detail.c', 'dialogs.c', 'editor.c', 'events.c', 'field_sheet.c',
  'grid.c', 'groups.c', 'header.c', 'help.c', 'journal.c', 'keys.c', 'layout.c', 'path.c',
  'problems.c', 'ranking.c', 'scene.c', 'series.c', 'sheet.c', 'sockets.c', 'table.c', 'timeline.c',
  'view.c', 'widgets.c',
)
