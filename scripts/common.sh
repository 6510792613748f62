# shellcheck shell=bash disable=SC2034
# Sourced by the scripts beside it and by .ci/run: the Debian packages they need, and the build.

project=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
build=${SOCKQ_BUILD:-$project/build}

build_packages=(gcc libc6-dev meson ninja-build pkg-config libmnl-dev libncurses-dev libzstd-dev
	scdoc clang libbpf-dev)
test_packages=(libcmocka-dev python3-pytest python3-pytest-xdist python3-pyte python3-jsonschema
	iproute2 nftables netbase jc zsh fish gnuplot-nox tmux iperf3 curl strace jq)
bench_packages=(python3 iproute2 iperf3)
lint_packages=(git clang-format clang-tidy flake8 mypy shellcheck)
sanitizer_packages=(libclang-rt-dev llvm)
packaging_packages=(git build-essential debhelper lintian libcmocka-dev pkgconf)

# Debian's Python modules serve only Debian's interpreter, which need not be first on PATH.
python=python3
if command -v dpkg-query >/dev/null; then
	python=/usr/bin/python3
fi

say() {
	printf '%s: %s\n' "$0" "$*" >&2
}

# Runs a command, and shows its output only if it fails.
quietly() {
	local output

	output=$("$@" 2>&1 </dev/null) && return
	printf '%s\n' "$output" >&2
	return 1
}

as_root() {
	if ((EUID == 0)); then
		"$@"
	else
		sudo "$@"
	fi
}

install_packages() {
	local package missing=() apt=(as_root env DEBIAN_FRONTEND=noninteractive apt-get)

	if ! command -v apt-get >/dev/null; then
		say "this needs your system's equivalents of these Debian packages: $*"
		return
	fi
	for package; do
		if [[ $(dpkg-query -Wf '${db:Status-Status}' "$package" 2>/dev/null) != installed* ]]; then
			missing+=("$package")
		fi
	done
	((${#missing[@]})) || return 0
	say "installing ${missing[*]}"
	# One unreachable source need not stop the install.
	"${apt[@]}" -qq update >&2 </dev/null || true
	quietly "${apt[@]}" -o DPkg::Lock::Timeout=300 install -y --no-remove \
		--no-install-recommends "${missing[@]}"
}

# usage: configure DIRECTORY [MESON_OPTION...]
configure() {
	if [[ ! -f $1/build.ninja ]]; then
		say "building in $1"
		quietly meson setup "$1" "$project" "${@:2}"
	elif (($# > 1)); then
		quietly meson configure "$@"
	fi
}

# Builds only the program, optimised, and leaves standard output to it.
build_sockq() {
	configure "$build"
	quietly ninja -C "$build" sockq
}

# Most tests spend their time waiting, so more workers than cores finish sooner.
run_pytest() {
	(
		cd "$project" &&
			"$python" -B -m pytest -q -c tests/pytest.ini -n "$(($(nproc) < 4 ? $(nproc) * 3 : 12))" "$@"
	)
}
