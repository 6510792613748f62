# shellcheck shell=bash
# Completion for sockq.  The words come from the program itself.

# usage: _sockq_list PROGRAM KIND
_sockq_list() {
	"$1" "--complete=$2" 2>/dev/null | cut -f1
}

# Prints the kind of word that follows $2: an option, a bundle of short ones, or a filter word.
_sockq_kind_after() {
	local option=$2

	[[ $option == -[!-]* ]] && option=-${option: -1}
	case $option in
	-A | --query | --socket) echo tables ;;
	-f | --family) echo families ;;
	-C | --columns | --sort | --group-by) echo fields ;;
	--format) echo formats ;;
	--color) echo colors ;;
	-N | --net) echo namespaces ;;
	-D | --diag | -F | --filter | --record | --replay | --diff | --report) echo files ;;
	state | exclude | excl) echo states ;;
	--trace | --wait | --wait-gone) echo filter ;; # a value needs "="
	*) _sockq_list "$1" options | grep -qxF -- "$option=" || echo filter ;;
	esac
}

_sockq() {
	local program=${1/#\~/$HOME} word=$2 previous=$3 kind prefix='' words candidate

	# bash makes "=" a word of its own.
	if [[ $previous == = ]]; then
		previous=${COMP_WORDS[COMP_CWORD - 2]}
	fi
	if [[ $previous == --* && ${COMP_LINE:0:COMP_POINT} == *"$previous=$word" ]]; then
		kind=$(_sockq_kind_after "$program" "$previous")
		[[ $kind == filter ]] && kind=
		[[ $previous == --trace ]] && kind=trace
	else
		kind=$(_sockq_kind_after "$program" "$previous")
		[[ $kind == filter && $word == -* ]] && kind=options
	fi

	case $kind in
	'') return ;;
	files)
		compopt -o default
		return
		;;
	namespaces) words=$(command ls /run/netns 2>/dev/null) ;;
	options) words=$(_sockq_list "$program" options | tr -d =) ;;
	filter) words=$(_sockq_list "$program" filter && _sockq_list "$program" fields) ;;
	*)
		words=$(_sockq_list "$program" "$kind")
		# In a list, complete the last item, after any sign.
		[[ $word =~ ^(.*,)?[-+!]? ]] && prefix=${BASH_REMATCH[0]}
		;;
	esac
	COMPREPLY=()
	while IFS= read -r candidate; do
		[[ $candidate && $prefix$candidate == "$word"* ]] && COMPREPLY+=("$prefix$candidate")
	done <<<"$words"
}

complete -F _sockq sockq
