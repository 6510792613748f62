sources = run_command('sh', '-c', 'ls */*.c | grep -v "app/main.c\\|^bpf/"', check: true).stdout().split()

if with_bpf
  subdir('bpf')
endif

core = declare_dependency(
  link_with: static_library(
    'sockq', sources,
    c_args: '-DSOCKQ_VERSION="@0@"'.format(meson.project_version()),
    include_directories: includes,
    dependencies: libraries),
  include_directories: includes,
  dependencies: libraries)
