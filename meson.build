project(
  'sockq', 'c',
  version: '0.2.0',
  license: 'MIT',
  meson_version: '>= 0.61',
  default_options: ['c_std=gnu11', 'buildtype=release', 'warning_level=2', 'b_pie=true',
                    'b_ndebug=if-release', 'b_lto=true', 'optimization=2'],
)

cc = meson.get_compiler('c')

add_project_arguments(
  '-D_GNU_SOURCE', '-D_FILE_OFFSET_BITS=64', '-D_TIME_BITS=64',
  cc.get_supported_arguments(
    '-Wshadow', '-Wmissing-prototypes', '-Wstrict-prototypes', '-Wvla', '-Wformat=2', '-Wundef',
    '-Wno-unused-parameter', '-Wno-missing-field-initializers', '-Wno-format-nonliteral',
    '-fstack-protector-strong', '-fstack-clash-protection', '-fcf-protection',
    '-fno-strict-aliasing'),
  language: 'c')
if get_option('optimization') != '0' and get_option('b_sanitize') == 'none'
  add_project_arguments('-U_FORTIFY_SOURCE', '-D_FORTIFY_SOURCE=2', language: 'c')
endif
add_project_link_arguments('-Wl,-z,relro,-z,now', language: 'c')
if get_option('fuzz')
  add_project_arguments('-fsanitize=fuzzer-no-link', language: 'c')
endif

libbpf = dependency('libbpf', version: '>= 1.0', required: get_option('bpf'))
clang = find_program('clang', required: get_option('bpf'), native: true)
with_bpf = libbpf.found() and clang.found()
add_project_arguments('-DSOCKQ_BPF=@0@'.format(with_bpf ? 1 : 0), language: 'c')

includes = include_directories('include')
libraries = [
  dependency('libmnl'),
  dependency('threads'),
  cc.find_library('dl', required: false),
  # Loaded on first use, to keep a plain listing's start short.
  dependency('ncursesw').partial_dependency(compile_args: true),
  dependency('libzstd').partial_dependency(compile_args: true),
  libbpf.partial_dependency(compile_args: true),
]

subdir('src')

sockq = executable('sockq', 'src/app/main.c', dependencies: core, install: true)

scdoc = find_program('scdoc', required: false, native: true)
if scdoc.found()
  custom_target('sockq.1', input: 'docs/sockq.1.scd', output: 'sockq.1', command: scdoc,
                feed: true, capture: true, install: true,
                install_dir: get_option('mandir') / 'man1')
endif

data = get_option('datadir')
install_data('completions/sockq.bash', rename: 'sockq',
             install_dir: data / 'bash-completion/completions')
install_data('completions/_sockq', install_dir: get_option('zsh_completions'))
install_data('completions/sockq.fish', install_dir: data / 'fish/vendor_completions.d')

install_data('docs/sockq.schema.json')
install_subdir('docs/examples', install_dir: data / 'doc/sockq')

if get_option('ss_link')
  install_symlink('ss', pointing_to: 'sockq', install_dir: get_option('bindir'))
endif

subdir('tests')
