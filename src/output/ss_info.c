/*
 * The -i line of TCP. Regular tokens come from the field table; each irregular one is a function.
 */
#include "model/tcp_info.h"
#include "ss_tokens.h"

enum {
	LABEL_SIZE = 16,

	TOKEN_MAX = 3 * FMT_MAX + 80,
	CC_NAME_MAX = 16,
	INITIAL_RTO_USEC = 3000000,
	USUAL_REORDERING = 3,
};

struct tcp_line {
	const struct ss_line *line;
	const struct sock *sock;
	struct tcp_stats tcp;
};

typedef char *token_fn(char *at, const struct tcp_line *info);

struct token {
	char label[LABEL_SIZE]; /* copied whole, which is faster than by its length */
	token_fn *irregular;
	const struct field *field;
	uint16_t offset;
	uint8_t label_len;
	uint8_t size;
	uint8_t type; /* enum type */
};

struct ss_info {
	size_t count;
	struct token tokens[FIELD_COUNT];
};

#define PUT(at, literal) ((char *)mempcpy(at, "" literal, sizeof(literal) - 1))

static char *put_bit_rate(char *at, double bits, const struct tcp_line *info)
{
	const char *prefix = " kMGT";

	if (info->line->show->numeric)
		return PUT(fmt_fixed(at, bits, 0), "bps");
	if (bits < 1000)
		return PUT(fmt_general(at, bits, 6), "bps");
	/* From 999.5 it would round to 1e+03. */
	for (; bits >= 999.5 && prefix[1]; prefix++)
		bits /= 1000;
	at = bits >= 999.5 ? fmt_fixed(at, bits, 0) : fmt_general(at, bits, 3);
	*at++ = *prefix;
	return PUT(at, "bps");
}

static char *put_byte_rate(char *at, uint64_t bytes, const struct tcp_line *info)
{
	if (info->line->show->numeric && bytes < UINT64_C(1) << 50)
		return PUT(fmt_u64(at, bytes * 8), "bps");
	return put_bit_rate(at, (double)bytes * 8, info);
}

static char *put_options(char *at, const struct tcp_line *info)
{
	unsigned options = info->line->show->timers ? info->tcp.options : 0;

	if (options & TCP_OPTION_TIMESTAMPS)
		at = PUT(at, " ts");
	if (options & TCP_OPTION_USEC_TIMESTAMPS)
		at = PUT(at, " usec_ts");
	if (options & TCP_OPTION_SACK)
		at = PUT(at, " sack");
	if (options & TCP_OPTION_ECN)
		at = PUT(at, " ecn");
	if (options & TCP_OPTION_ECN_SEEN)
		at = PUT(at, " ecnseen");
	return options & TCP_OPTION_SYN_DATA ? PUT(at, " fastopen") : at;
}

static char *put_cc(char *at, const struct tcp_line *info)
{
	struct str name = sock_part(info->sock, PART_CC_NAME);

	if (name.len && name.ptr[0])
		*at++ = ' ';
	/* A dump file could hold any bytes here. */
	for (size_t i = 0; i < MIN(name.len, CC_NAME_MAX) && name.ptr[i]; i++)
		*at++ = (char)(name.ptr[i] > ' ' && name.ptr[i] < 0x7f ? name.ptr[i] : '?');
	return at;
}

static uint64_t raw_number(enum field_id id, const struct tcp_line *info)
{
	uint64_t number = 0;

	place_read(&fields[id]->from, info->sock, &number);
	return number;
}

static char *put_wscale(char *at, const struct tcp_line *info)
{
	if (!(info->tcp.options & TCP_OPTION_WSCALE))
		return at;
	at = fmt_u64(PUT(at, " wscale:"), raw_number(F_snd_wscale, info));
	return fmt_u64(PUT(at, ","), raw_number(F_rcv_wscale, info));
}

static char *put_rto(char *at, const struct tcp_line *info)
{
	uint32_t rto = info->tcp.rto;

	return rto && rto != INITIAL_RTO_USEC ? fmt_thousandths(PUT(at, " rto:"), rto) : at;
}

static char *put_rtt(char *at, const struct tcp_line *info)
{
	if (!info->tcp.rtt)
		return at;
	at = fmt_thousandths(PUT(at, " rtt:"), info->tcp.rtt);
	return fmt_thousandths(PUT(at, "/"), info->tcp.rttvar);
}

static char *put_ssthresh(char *at, const struct tcp_line *info)
{
	uint32_t ssthresh = info->tcp.snd_ssthresh;

	return ssthresh && ssthresh < 0xffff ? fmt_u64(PUT(at, " ssthresh:"), ssthresh) : at;
}

static char *put_dctcp(char *at, const struct tcp_line *info)
{
	struct tcp_dctcp_info dctcp;

	if (!sock_has_part(info->sock, PART_DCTCP))
		return at;
	sock_read_part(info->sock, PART_DCTCP, &dctcp, sizeof(dctcp));
	if (!dctcp.dctcp_enabled)
		return PUT(at, " dctcp:fallback_mode");
	at = fmt_u64(PUT(at, " dctcp:(ce_state:"), dctcp.dctcp_ce_state);
	at = fmt_u64(PUT(at, ",alpha:"), dctcp.dctcp_alpha);
	at = fmt_u64(PUT(at, ",ab_ecn:"), dctcp.dctcp_ab_ecn);
	return PUT(fmt_u64(PUT(at, ",ab_tot:"), dctcp.dctcp_ab_tot), ")");
}

static char *put_bbr(char *at, const struct tcp_line *info)
{
	struct tcp_bbr_info bbr;

	if (!sock_has_part(info->sock, PART_BBR))
		return at;
	sock_read_part(info->sock, PART_BBR, &bbr, sizeof(bbr));
	at = put_byte_rate(PUT(at, " bbr:(bw:"), (uint64_t)bbr.bbr_bw_hi << 32 | bbr.bbr_bw_lo,
			   info);
	at = fmt_thousandths(PUT(at, ",mrtt:"), bbr.bbr_min_rtt);
	if (bbr.bbr_pacing_gain)
		at = fmt_general(PUT(at, ",pacing_gain:"), bbr.bbr_pacing_gain / 256.0, 6);
	if (bbr.bbr_cwnd_gain)
		at = fmt_general(PUT(at, ",cwnd_gain:"), bbr.bbr_cwnd_gain / 256.0, 6);
	return PUT(at, ")");
}

static char *put_send(char *at, const struct tcp_line *info)
{
	const struct tcp_stats *tcp = &info->tcp;
	struct tcpvegas_info vegas;
	uint32_t rtt = tcp->rtt;

	if (sock_has_part(info->sock, PART_VEGAS)) {
		sock_read_part(info->sock, PART_VEGAS, &vegas, sizeof(vegas));
		if (vegas.tcpv_enabled && vegas.tcpv_rtt && vegas.tcpv_rtt != INT32_MAX)
			rtt = vegas.tcpv_rtt;
	}
	if (!rtt || !tcp->snd_mss || !tcp->snd_cwnd)
		return at;
	return put_bit_rate(PUT(at, " send "), (double)tcp->snd_cwnd * tcp->snd_mss * 8e6 / rtt,
			    info);
}

static char *put_pacing_rate(char *at, const struct tcp_line *info)
{
	const struct tcp_stats *tcp = &info->tcp;

	if (!tcp->pacing_rate || tcp->pacing_rate == UINT64_MAX)
		return at;
	at = put_byte_rate(PUT(at, " pacing_rate "), tcp->pacing_rate, info);
	if (!tcp->max_pacing_rate || tcp->max_pacing_rate == UINT64_MAX)
		return at;
	return put_byte_rate(PUT(at, "/"), tcp->max_pacing_rate, info);
}

static char *put_share_of_busy(char *at, uint64_t usec, const struct tcp_line *info)
{
	at = PUT(fmt_u64(at, usec / 1000), "ms(");
	return PUT(fmt_fixed(at, 100.0 * (double)usec / (double)info->tcp.busy_time, 1), "%)");
}

static char *put_busy(char *at, const struct tcp_line *info)
{
	const struct tcp_stats *tcp = &info->tcp;

	if (!tcp->busy_time)
		return at;
	at = PUT(fmt_u64(PUT(at, " busy:"), tcp->busy_time / 1000), "ms");
	if (tcp->rwnd_limited)
		at = put_share_of_busy(PUT(at, " rwnd_limited:"), tcp->rwnd_limited, info);
	if (tcp->sndbuf_limited)
		at = put_share_of_busy(PUT(at, " sndbuf_limited:"), tcp->sndbuf_limited, info);
	return at;
}

static char *put_retrans(char *at, const struct tcp_line *info)
{
	if (!info->tcp.retrans && !info->tcp.total_retrans)
		return at;
	at = fmt_u64(PUT(at, " retrans:"), info->tcp.retrans);
	return fmt_u64(PUT(at, "/"), info->tcp.total_retrans);
}

static char *put_sacked(char *at, const struct tcp_line *info)
{
	if (!info->tcp.sacked || info->sock->state == STATE_LISTEN)
		return at;
	return fmt_u64(PUT(at, " sacked:"), info->tcp.sacked);
}

static char *put_reordering(char *at, const struct tcp_line *info)
{
	if (info->tcp.reordering == USUAL_REORDERING)
		return at;
	return fmt_u64(PUT(at, " reordering:"), info->tcp.reordering);
}

static char *put_min_rtt(char *at, const struct tcp_line *info)
{
	uint32_t least = info->tcp.min_rtt;

	return least && least != UINT32_MAX ? fmt_thousandths(PUT(at, " minrtt:"), least) : at;
}

static token_fn *const irregular_tokens[FIELD_COUNT] = {
	[F_options] = put_options,
	[F_cc] = put_cc,
	[F_snd_wscale] = put_wscale,
	[F_rto] = put_rto,
	[F_rtt] = put_rtt,
	[F_ssthresh] = put_ssthresh,
	[F_dctcp_enabled] = put_dctcp,
	[F_bbr_bw] = put_bbr,
	[F_send_ceiling] = put_send,
	[F_pacing_rate] = put_pacing_rate,
	[F_busy_time] = put_busy,
	[F_retrans] = put_retrans,
	[F_sacked] = put_sacked,
	[F_reordering] = put_reordering,
	[F_min_rtt] = put_min_rtt,
};

struct ss_info *ss_info_new(void)
{
	struct ss_info *info = MEM_NEW(struct ss_info);

	for (enum field_id id = 0; id < FIELD_COUNT; id++) {
		const struct field *field = fields[id];
		struct token *token = &info->tokens[info->count];

		if (irregular_tokens[id]) {
			token->irregular = irregular_tokens[id];
			info->count++;
		} else if (field->ss && field->from.part == PART_TCP_INFO) {
			/* What the kernel counts in milliseconds, ss prints as it is. */
			token->type = (uint8_t)(field->from.scale ? TYPE_NUMBER : field->type);
			token->field = field;
			token->offset = field->from.offset;
			token->size = field->from.size;
			token->label_len = (uint8_t)strnlen(field->ss, LABEL_SIZE);
			memcpy(token->label, field->ss, token->label_len);
			info->count++;
		}
	}
	return info;
}

static char *put_regular(char *at, const struct token *token, const struct tcp_line *info)
{
	const char *bytes = (const char *)&info->tcp + token->offset;
	uint64_t number = 0;

	if (token->size == 4)
		number = load_u32(bytes);
	else if (token->size == 8)
		number = load_u64(bytes);
	else
		place_read(&token->field->from, info->sock, &number);
	if (!number)
		return at;
	memcpy(at, token->label, LABEL_SIZE);
	at += token->label_len;
	switch (token->type) {
	case TYPE_BOOL:
		return at;
	case TYPE_USEC:
		return fmt_thousandths(at, number);
	case TYPE_BYTE_RATE:
		return put_byte_rate(at, number, info);
	default:
		return fmt_u64(at, number);
	}
}

void ss_put_tcp_info(const struct ss_line *line)
{
	const struct sock *sock = &line->row->sock;
	struct tcp_line info = { .line = line, .sock = sock };

	if (sock_read_part(sock, PART_TCP_INFO, &info.tcp, sizeof(info.tcp))) {
		const struct token *end = line->info->tokens + line->info->count;
		char *at = buf_reserve(line->out, line->info->count * TOKEN_MAX);

		for (const struct token *token = line->info->tokens; token < end; token++)
			at = token->irregular ? token->irregular(at, &info)
					      : put_regular(at, token, &info);
		buf_commit(line->out, at);
	}
	if (sock_has_part(sock, PART_MD5) || sock_has_part(sock, PART_ULP))
		ss_put_tcp_layers(line);
}
