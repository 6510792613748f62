# The kernel's own headers need those of the build machine's architecture.
multiarch = run_command(cc.cmd_array(), '-print-multiarch', check: false).stdout().strip()
bpf_target = host_machine.endian() == 'little' ? 'bpfel' : 'bpfeb'

foreach name : ['descriptors', 'survey', 'trace']
  object = custom_target(
    name + '.bpf.o',
    input: name + '.bpf.c',
    output: name + '.bpf.o',
    depfile: name + '.bpf.d',
    command: [clang, '-target', bpf_target, '-O2', '-g', '-Wall', '-Werror',
              '-fdebug-compilation-dir=.', '-I' + meson.project_source_root() / 'include',
              '-idirafter', '/usr/include' / multiarch,
              '-idirafter', libbpf.get_variable('includedir'),
              '-MD', '-MF', '@DEPFILE@', '-c', '@INPUT@', '-o', '@OUTPUT@'])
  sources += custom_target(
    name + '_bpf.c',
    input: object,
    output: name + '_bpf.c',
    command: [find_program('embed'), name, '@INPUT@'],
    capture: true)
endforeach
