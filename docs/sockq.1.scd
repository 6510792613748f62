SOCKQ(1)

# NAME

sockq - list, watch and diagnose sockets

# SYNOPSIS

*sockq* [_OPTION_...] [*state* _STATE_ | *exclude* _STATE_]... [_EXPRESSION_]

# DESCRIPTION

*sockq* lists sockets with the options, filters and output of *ss*(8) 7.1, and
behaves the same when started through a link named *ss*. It also shows sockets
live, says why a connection is stuck or slow, traces TCP events, and records
samples for later. The same options and filter select the sockets in every mode.

With no options it lists the connected sockets of every table. On a pipe the
output is that of ss, less trailing spaces. On a terminal the same table is laid
out for reading, and a line on standard error says when something is hidden for
lack of privilege.

# OPTIONS

Short options can be bundled, and a long one can be cut to any unique prefix. An
abbreviation that ss accepts keeps its meaning.

## Tables and families

*-t*, *--tcp*; *-u*, *--udp*; *-w*, *--raw*; *-M*, *--mptcp*; *-S*, *--sctp*; *-d*, *--dccp*
	Add a table.

*-4*, *--ipv4*; *-6*, *--ipv6*; *-x*, *--unix*; *-0*, *--packet*; *--vsock*; *--tipc*; *--xdp*
	Add a family. A family with none of its tables selected gets them all.

*-f*, *--family* _FAMILY_
	Add one of inet, inet6, unix, link, netlink, vsock, tipc and xdp.

*-A*, *--query*, *--socket* _LIST_
	Choose tables from all, inet, tcp, mptcp, udp, raw, sctp, dccp, unix,
	unix_stream, unix_dgram, unix_seqpacket, packet, packet_raw, packet_dgram,
	netlink, vsock, vsock_stream, vsock_dgram, tipc and xdp. *!*_NAME_ removes
	one, as in *-A 'all,!tcp'*.

## States and scope

*-a*, *--all*
	Sockets in every state.

*-l*, *--listening*
	Listening and unconnected sockets.

*-B*, *--bound-inactive*
	TCP sockets that are bound but neither listening nor connected. Needs
	Linux 6.8.

*-F*, *--filter* _FILE_
	Add the filter in _FILE_, or on standard input if it is *-*. *#* starts a
	comment.

*-N*, *--net* _NAME_|_PID_|_PATH_
	Look in another network namespace.

*--all-netns*
	Look in every network namespace on the host, and label each row.

## Details

*-n*, *--numeric*
	Print numbers for ports and protocols, and exact values for scaled ones.

*-r*, *--resolve*
	Print host names for addresses.

*-p*, *--processes*
	Show the processes that hold each socket. Those of other users need root.

*-T*, *--threads*
	Show their threads too.

*-Z*, *--context*; *-z*, *--contexts*
	Show the SELinux context of each process; and that of the socket too.

*-o*, *--options*
	Show timers.

*-e*, *--extended*
	Show timers, user, inode, cookie, mark, cgroup and shutdown state.

*-m*, *--memory*
	Show socket memory.

*-i*, *--info*
	Show protocol internals, such as the round-trip time and the windows.

*--tos*; *--cgroup*; *--inet-sockopt*; *--tipcinfo*
	Show the type of service and class; the cgroup; IP socket options; TIPC
	internals.

*-b*, *--bpf*
	Show the classic BPF filter of packet sockets.

*--bpf-maps*; *--bpf-map-id* _ID_
	Show BPF socket storage from every map; or from up to 32 given maps.

*--show-secrets*
	Print TCP-MD5 keys, and save command lines in a recording.

## Output

*-H*, *--no-header*; *-Q*, *--no-queues*; *-O*, *--oneline*
	Leave out the header; leave out the queue columns; keep each socket on one
	line.

*--color* *auto*|*always*|*never*
	When to use colour. *auto* means on a terminal.

*--format* _FORMAT_
	One of text, json (one array), jsonl (one object a line), csv, tsv and
	prometheus.

*-j*, *--json*
	The same as *--format json*.

*-C*, *--columns* _LIST_
	Print these fields. *+*_LIST_ adds to the default ones. The groups queues,
	tcp_info, owner and all stand for their fields.

*--sort* _LIST_
	Sort by these fields, descending for one with a leading *-*.

*--top* _N_
	Print only the first _N_ rows.

*--group-by* _LIST_
	Print one row for each group, with its count and the sums of the columns,
	or the worst value for latencies.

*--count*
	Print only the number of matches.

*-q*, *--quiet*
	Print nothing, and answer with the exit status.

*--wait*[=_TIME_]; *--wait-gone*[=_TIME_]
	Wait until something matches; or until nothing does. Give up after _TIME_.

## Sampling

*-W*, *--watch*
	Sample repeatedly. On a terminal this opens the live view. On a pipe or with
	*--format* it prints a stream of samples. With no table, family or state
	given, it takes all states of TCP and UDP.

*-I*, *--interval* _TIME_
	The time between samples: 1s by default, and at least 10ms. A bare number is
	seconds.

*-c*, *--samples* _N_; *--duration* _TIME_
	When to stop. With no other mode, either one prints a stream of samples.

*--changes*
	Print only the rows that opened, closed or changed in a shown column.

## Diagnosis and history

*--why*
	Sample for about two seconds, or for *--duration*, and print what is stuck or
	slow, whose fault it is, the evidence and what to try next. Without a given
	length or *-q*, it takes up to eight seconds if a reader may only be pausing.

*--record* _FILE_
	Save samples in _FILE_, or to standard output if it is *-*. With *--replay*,
	save an excerpt of that recording.

*--max-size* _SIZE_
	Let the oldest samples of a recording give way at this size.

*--replay* _FILE_
	Read a recording instead of the kernel; *-* is standard input. Alone it
	lists the last sample, and with *-W* it plays them all. Damage in a
	recording is reported and the rest is played; the exit status is 1 if samples
	had to be left out.

*--at* _TIME_
	Choose the sample of a replay, by clock time, as *+90s* from the start or
	as *-30s* from the end.

*--diff* _FILE_
	Compare a recording of normal times with the next two seconds, or with
	*--replay*: all of that recording, or its two seconds from *--at*.

*--report* _FILE_
	Write one self-contained HTML page with findings and plots, from
	*--replay* or from the next ten seconds.

*--trace*[=_KINDS_]
	Print kernel events as they happen: state, retransmit and reset by default,
	cwnd on each change, or ack for every segment. Needs root, a kernel with BTF,
	and libbpf.

## Other modes

*-s*, *--summary*
	Print socket counts for this namespace.

*-E*, *--events*
	Print TCP and UDP sockets as the kernel frees them.

*-K*, *--kill*
	Close the matching sockets, and print those that were closed. Needs an
	expression and CAP_NET_ADMIN.

*--dry-run*
	With *-K*, print what would be closed and close nothing.

*--force*
	Allow *-K* with state words alone, a mere wildcard or *--all-netns*. Allow
	an existing recording or report to be overwritten.

*-D*, *--diag* _FILE_
	Write the kernel's raw TCP messages to _FILE_, or to standard output if it is
	*-*.

*--list-fields*
	Print the name, unit and meaning of every field.

*-h*, *--help*; *-V*, *--version*
	Print a summary of the options; or the version.

# FILTERS

## States

*state* _STATE_ adds to the set of states, and *exclude* _STATE_ takes from it.
They may stand before or after the expression.

A _STATE_ is established, syn-sent, syn-recv, fin-wait-1, fin-wait-2, time-wait,
unconnected, close-wait, last-ack, listening, closing or bound-inactive, or a
name that the State column prints. It may also be a group: all; connected (all
but listening and unconnected); synchronized (connected less syn-sent); bucket
(syn-recv and time-wait); big (all but bucket).

## Tests

*src* _HOST_, *dst* _HOST_
	_HOST_ is [_FAMILY_:]_ADDRESS_[/_LENGTH_][:_PORT_], a host name, or a glob for a
	unix path. Put an IPv6 address in brackets to give it a port.

*sport* _OP_ _PORT_, *dport* _OP_ _PORT_
	_PORT_ is a number or a service name, with or without a leading colon.

*host* _HOST_, *port* _OP_ _PORT_, *:*_PORT_
	Either end. Without *-a*, *-l*, *-B* or a state word, these and *state =*
	start from all states.

*dev* _NAME_, *fwmark* _MARK_[/_MASK_], *cgroup* _PATH_
	The device that the socket is bound to, its mark, and its exact cgroup.

*autobound*
	The kernel chose the local port or name.

_FIELD_ _OP_ _VALUE_
	Any field that *--list-fields* prints. No comparison is true of a value that
	the kernel did not send. A test on an owner matches any holder.

_OP_ is *=*, *!=*, *<*, *<=*, *>* or *>=*, also spelled *eq*, *ne*, *lt*, *le*,
*gt* and *ge*. *~* (or *matches*) and *!~* test an extended regular expression.

Values take units: 64k, 1MiB, 50ms, 2s, 5min, 10Mbps, 1MB/s, 2%. k, M and G are
powers of 1000, and Ki, Mi and Gi of 1024. A duration other than 0 needs its unit.

Tests combine with *and*, *or*, *not* and brackets, and no operator means *and*.
As in ss, *and* and *or* are equal and group from left to right. In a filter that
uses anything ss lacks, _a_ *or* _b_ *and* _c_ needs brackets.

# LIVE VIEW

*Tab*, *1* to *6*
	Change view: sockets, problems, listeners, processes, peers, events.

*Up*, *Down*, *j*, *k*, *g*, *G*, *PgUp*, *PgDn*
	Move.

*Enter*; *Esc*; *o*
	Open one socket, with both ends, plots and every field; go back; go to the
	other end.

*/*; *s*, *<*, *>*; *S*
	Filter; choose the sort column; reverse the sort.

*C*; *n*; *p*
	Choose columns; show names; hide or show the panes under the table.

*Space*; *Left*, *Right*; *[*, *]*; *t*
	Pause; step one sample; leap along the timeline; go to a time.

*f*, *F*
	Go to the next finding, or to the one before.

*+*, *-*
	Change the interval, or the speed of a replay.

*K*; *w*
	Close the socket, after a question; save the history as a recording.

*?*; *q*
	Help; quit.

The mouse selects, scrolls and sorts.

# DIFFERENCES FROM SS

Where ss is wrong or unsafe, sockq departs from it. These are all the departures.

*-K*
	It needs an expression. State words alone, a mere wildcard and *--all-netns*
	need *--force* too. An empty argument, operand, pattern or *-F* file is an
	error. A socket for which a tested field is absent is never closed. Each
	socket is named to the kernel by its cookie. Only those that were closed are
	printed; the rest are reported on standard error, and the status is then 1.
	With another mode, *--count*, *-q*, *--top*, *--group-by*, a dump or a
	recording, it is bad usage. *--dry-run* makes the same checks.

Exit status
	A write error, or a dump or filter that the kernel refuses, gives status 1.
	Where the kernel has no diag handler for a table, sockq reads /proc/net if
	that has the table. Otherwise the table is empty, with a line on a terminal's
	standard error if it was named. A closed pipe ends a listing at once and
	silently, with status 0.

Default states
	SYN-RECV and bound-only sockets appear with *-a*, *-B* or by name, not by
	default. An empty set of states matches nothing. *exclude* subtracts from
	*-l*.

Families
	*-4 -6* lists both. Each operand applies to its own family:
	*-tx sport = :22* lists the TCP sockets, and an IP test never matches a unix,
	netlink or packet row. 0.0.0.0, 0.0.0.0/0 and ::/0 match only their own IP
	family. *-x sport = :*_N_ tests the inode.

Filter spelling
	What ss accepts is read as ss reads it. Beyond that, brackets and operators
	need no blanks: *(sport=:22)*. A glob, path or pattern still runs to the next
	blank, less unbalanced closing brackets. A pattern keeps its backslashes, and
	a quote at its start holds blanks. State words may follow the expression, and
	printed names such as listen and estab work. A bare IPv6 address is an
	address, and any address that sockq prints works as an operand. *-F* files
	may have CRLF, a BOM, comments anywhere and state words. An error points at
	the bad word.

*and*, *or*
	Where the usual precedence would mean something else than left to right, a
	line on standard error says so.

Ports
	An IP port that is empty, negative, above 65535, or has several digits and a
	leading zero is an error, and so is *sport > \**. 0 and 0x16 work. Other families keep their own
	ranges.

Host names
	A name matches all of its addresses. *-r* resolves in parallel, under one
	deadline.

Names in output
	Control bytes and invalid UTF-8 in process names and socket paths are
	escaped, and so are quotes and backslashes inside *users:*. Valid UTF-8 stays.
	A name is never cut at a closing bracket. One socket is one row.

Owners
	*-T*, *-Z* and *-z* imply *-p*. A process whose main thread has exited is
	found.

Secrets
	TCP-MD5 keys show as (hidden) unless *--show-secrets* is given, and never
	enter a dump, a recording or a report.

*-s*
	The TCP total and *closed* count this namespace, so they agree with *-ta*.

Repeats
	A socket that the kernel sends twice in one dump is listed once.

Numbers
	No rate reads 1e+03Mbps and no queue is negative. The *dev:* of a unix socket
	is the real device. *-E* rows carry no junk queues.

*-D*, *TCPDIAG_FILE*
	The selection and the filter apply, and IPv6 is included. A bad or missing
	file is an error.

*-N*
	It also takes a pid or a path.

Small faults
	Netlink *-e* and *-m* need no *-p*. *-A packet_raw* lists only raw sockets.
	*cgroup /* matches the root. *-F* keeps lines that start with 0.
	*not autobound* is exactly what *autobound* leaves out. An expired
	timer reads 0ms. *-V* names sockq. Raw sockets keep to the selected states.
	TIPC rows have *users:* before the *-e* tokens. With *-O*, an XDP row says
	*umem(* where ss says *tumem(*.

# ENVIRONMENT

*NO_COLOR*
	If not empty, *--color auto* uses no colour.

*COLUMNS*
	On a pipe, spread the listing over this width, as ss does.

*TCPDIAG_FILE*
	Read TCP sockets from this file, written by *-D*, instead of the kernel.

*PROC_ROOT*
	Read sockets, counters and owners from this directory, laid out as /proc.

*PROC_NET_TCP*, *PROC_NET_UDP*, *PROC_NET_RAW*, *PROC_NET_UNIX*, *PROC_NET_PACKET*, *PROC_NET_NETLINK*
	Read that table from this file, in the format of /proc/net.
	*PROC_NET_TCP6*, *PROC_NET_UDP6* and *PROC_NET_RAW6* then name its IPv6 half.

*PROC_NET_SOCKSTAT*, *PROC_NET_SOCKSTAT6*, *PROC_NET_SNMP*, *PROC_IP_LOCAL_PORT_RANGE*
	Other files for the counters of *-s* and the range of ephemeral ports.

# EXIT STATUS

*0*
	Done, also with no match.

*1*
	A bad operand, or a failure. Also when the filter of *-q*, *--count* or *-K*
	tests owners, and the answer depends on some that are hidden for lack of privilege.

*2*
	*-q* found nothing, *--diff -q* found no change, or *--wait* or *--wait-gone* timed out.

*3*
	*--why -q* found something stuck or slow.

*255*
	Bad usage.

# EXAMPLES

Who listens on which TCP port:

```
sockq -tlnp
```

Both ends' queues on a port, live:

```
sockq -W :8080
```

What is stuck or slow, and whose fault it is:

```
sockq --why
```

One server's distant clients:

```
sockq -ti 'rtt > 50ms and process = nginx'
```

Who holds how many sockets in each state:

```
sockq -ta --group-by state,process
```

The ten fullest send queues, as JSON:

```
sockq -t --sort -send_q --top 10 --json
```

What closing the connections to a host would close:

```
sockq -t -K --dry-run dst 127.0.0.1
```

Record a night, and diagnose it in the morning:

```
sockq --record night.sockq --duration 480min --max-size 1GB
sockq --replay night.sockq --why
```

# SEE ALSO

*ss*(8), *sock_diag*(7), *tcp*(7), *ip-netns*(8)
