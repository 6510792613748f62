#include <inttypes.h>

#include <linux/tcp.h>
#include <linux/tls.h>

#include "base/escape.h"
#include "model/rare.h"
#include "ss_tokens.h"

/* MPTCP_SUBFLOW_ATTR_*, whose header clashes with libc's on some systems. */
enum subflow_attr {
	SUBFLOW_TOKEN_REMOTE = 1,
	SUBFLOW_TOKEN_LOCAL,
	SUBFLOW_MAP_SEQ = 4,
	SUBFLOW_MAP_SFSEQ,
	SUBFLOW_SSN_OFFSET,
	SUBFLOW_MAP_DATALEN,
	SUBFLOW_FLAGS,
	SUBFLOW_ID_REMOTE,
	SUBFLOW_ID_LOCAL,
};

/* Newer than the other TLS_INFO_* attributes. */
enum {
	TLS_ATTR_ZERO_COPY_TX = 5,
	TLS_ATTR_NO_PAD_RX,
};

static void put_secret(struct buf *out, const uint8_t *key, size_t len)
{
	for (size_t i = 0; i < len; i++)
		if (key[i] <= ' ' || key[i] > '~' || key[i] == ',' || key[i] == '\\')
			buf_printf(out, "\\%03o", key[i]);
		else
			buf_putc(out, (char)key[i]);
}

static void put_md5_keys(const struct ss_line *line)
{
	struct str bytes = sock_part(&line->row->sock, PART_MD5);
	const struct tcp_diag_md5sig *keys = (const void *)bytes.ptr;

	for (size_t i = 0; i < bytes.len / sizeof(*keys); i++) {
		const struct tcp_diag_md5sig *key = &keys[i];

		buf_puts(line->out, i ? "," : " md5keys:");
		BUF_FMT(line->out, fmt_ip, key->tcpm_addr, key->tcpm_family == AF_INET ? 4 : 16);
		buf_put_labelled(line->out, "/", key->tcpm_prefixlen);
		buf_putc(line->out, '=');
		/* A key of length 0 was removed when its message was saved. */
		if (line->show->secrets && key->tcpm_keylen)
			put_secret(line->out, key->tcpm_key,
				   MIN(key->tcpm_keylen, sizeof(key->tcpm_key)));
		else
			buf_puts(line->out, "(hidden)");
	}
}

static void put_tls_conf(struct buf *out, const char *label, struct str payload)
{
	static const char *const names[] = { "none", "sw", "hw", "hw-record" };
	uint64_t conf = payload_number(payload);

	if (!payload.ptr)
		return;
	buf_puts(out, label);
	if (conf - TLS_CONF_BASE < ARRAY_LEN(names))
		buf_puts(out, names[conf - TLS_CONF_BASE]);
	else
		buf_printf(out, "unknown(%" PRIu64 ")", conf);
}

static void put_tls(struct buf *out, struct str attrs)
{
	struct str version = attr_find(attrs, TLS_INFO_VERSION);
	uint64_t cipher = payload_number(attr_find(attrs, TLS_INFO_CIPHER));

	if (payload_number(version) == TLS_1_2_VERSION)
		buf_puts(out, " version: 1.2");
	else if (payload_number(version) == TLS_1_3_VERSION)
		buf_puts(out, " version: 1.3");
	else if (version.ptr)
		buf_printf(out, " version: unknown(%" PRIu64 ")", payload_number(version));
	if (cipher == TLS_CIPHER_AES_GCM_128)
		buf_puts(out, " cipher: aes-gcm-128");
	else if (cipher == TLS_CIPHER_AES_GCM_256)
		buf_puts(out, " cipher: aes-gcm-256");
	put_tls_conf(out, " rxconf: ", attr_find(attrs, TLS_INFO_RXCONF));
	put_tls_conf(out, " txconf: ", attr_find(attrs, TLS_INFO_TXCONF));
	if (attr_find(attrs, TLS_ATTR_ZERO_COPY_TX).ptr)
		buf_puts(out, " zc_ro_tx");
	if (attr_find(attrs, TLS_ATTR_NO_PAD_RX).ptr)
		buf_puts(out, " no_pad_rx");
}

static void put_subflow_token(struct buf *out, const char *label, struct str token, struct str id)
{
	buf_puts(out, label);
	for (uint32_t limit = 0x1000; limit > 1 && payload_u32(token) < limit; limit >>= 4)
		buf_putc(out, '0');
	BUF_FMT(out, fmt_hex, payload_u32(token));
	buf_put_labelled(out, "(id:", payload_number(id));
	buf_putc(out, ')');
}

static void put_subflow(struct buf *out, struct str attrs)
{
	static const char letters[] = "MmJjBbecv";
	static const char *const labels[] = { " seq:", " sfseq:", " ssnoff:", " maplen:" };
	uint32_t flags =
		payload_u32(attr_find(attrs, SUBFLOW_FLAGS)) & (BIT(sizeof(letters) - 1) - 1);
	struct str remote = attr_find(attrs, SUBFLOW_TOKEN_REMOTE);
	struct str local = attr_find(attrs, SUBFLOW_TOKEN_LOCAL);

	if (flags)
		buf_puts(out, " flags:");
	for (size_t i = 0; letters[i]; i++)
		if (flags & BIT(i))
			buf_putc(out, letters[i]);
	if (remote.ptr && local.ptr) {
		put_subflow_token(out, " token:", remote, attr_find(attrs, SUBFLOW_ID_REMOTE));
		put_subflow_token(out, "/", local, attr_find(attrs, SUBFLOW_ID_LOCAL));
	}
	for (unsigned i = 0; i < ARRAY_LEN(labels); i++) {
		struct str number = attr_find(attrs, SUBFLOW_MAP_SEQ + i);

		if (number.ptr)
			buf_put_labelled(out, labels[i], payload_number(number));
	}
}

void ss_put_tcp_layers(const struct ss_line *line)
{
	struct str attrs = sock_part(&line->row->sock, PART_ULP);
	struct str name = attr_find(attrs, INET_ULP_INFO_NAME);

	put_md5_keys(line);
	if (name.ptr) {
		buf_puts(line->out, " tcp-ulp-");
		escape_text(line->out, (struct str){ name.ptr, strnlen(name.ptr, name.len) }, 0);
	}
	put_tls(line->out, attr_find(attrs, INET_ULP_INFO_TLS));
	put_subflow(line->out, attr_find(attrs, INET_ULP_INFO_MPTCP));
}
