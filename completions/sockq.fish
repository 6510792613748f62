# Completion for sockq.  The words come from the program itself.

function __sockq_words
    set -l before (commandline --tokenize --cut-at-cursor --current-process)
    set -l program (string replace --regex '^~' $HOME -- $before[1])
    set -l word (commandline --cut-at-cursor --current-token)
    set -l previous (string replace --regex '^-[^-]*([^-])$' -- '-$1' $before[-1])
    set -l prefix ''
    set -l kind

    if set -l parts (string match --regex -- '^(--[^=]+)=(.*)' "$word")
        set previous $parts[2]
        set prefix $parts[2]=
        set word $parts[3]
    else if test "$before[-2] $previous" = 'state ='
        set previous state
    end

    switch $previous
        case -A --query --socket
            set kind tables
        case -f --family
            set kind families
        case -C --columns --sort --group-by
            set kind fields
        case --format
            set kind formats
        case --color
            set kind colors
        case state exclude excl
            set kind states
        case -N --net
            set -l names /run/netns/*
            string replace -- /run/netns/ "$prefix" $names
            return
        case -D --diag -F --filter --record --replay --diff --report
            printf '%s\n' "$prefix"(__fish_complete_path "$word")
            return
        case --trace --wait --wait-gone # a value needs "="
            test "$prefix" = --trace=; and set kind trace
        case '-*'
            $program --complete=options | string match --quiet -- "$previous="\t'*'; and return
    end

    if set -q kind[1]
        # In a list, complete the last item, after any sign.
        set -l listed (string match --regex -- '^(?:.*,)?[-+!]?' "$word")
        printf '%s\n' "$prefix$listed"($program --complete=$kind)
    else if test -n "$prefix"
        return
    else if string match --quiet -- '-*' "$word"
        $program --complete=options | string replace -- =\t \t
    else
        $program --complete=filter
        $program --complete=fields
    end
end

complete --command sockq --no-files --arguments '(__sockq_words 2>/dev/null)'
