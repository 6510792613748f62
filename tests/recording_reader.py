"""A reader of recordings written from docs/recording-format.md, which holds sockq to that page."""

import collections
import copy
import ctypes
import dataclasses
import io
import struct
import zlib

PREAMBLE = struct.Struct("<8sHcB8s8xI")
HEADER = struct.Struct("<8sQqqIIIHBBI")
TCP, LISTEN, INET_DIAG_INFO = 5, 10, 2

Frame = collections.namedtuple("Frame", "offset number wall since_key payload")
Sample = collections.namedtuple("Sample", "number wall records facts")


@dataclasses.dataclass
class Record:
    body: bytearray  # the message without its netlink header
    table: int
    origin: int
    owners: list
    missed: bool = False


class Section(io.BytesIO):
    @property
    def more(self):
        return self.tell() < len(self.getbuffer())

    def number(self):
        byte = self.read(1)[0]
        return byte if byte < 128 else byte - 128 + 128 * self.number()

    def text(self):
        return self.read(self.number())


def _signed(number):
    return -(number + 1) // 2 if number % 2 else number // 2


def frames(data):
    """The frames of an undamaged recording, unpacked."""
    zstd = ctypes.CDLL("libzstd.so.1")
    magic, version, order, content, marker, crc = PREAMBLE.unpack_from(data)
    assert (magic, version, crc) == (b"\x89SOCKQ\r\n", 1, zlib.crc32(data[:28]))
    at = PREAMBLE.size
    while at < len(data):
        mark, number, _, wall, packed, size, since_key, kind, *again, crc = \
            HEADER.unpack_from(data, at)
        assert again == [version, content + 128 * (order == b"B")]
        assert (mark, kind, crc) == (marker, 0, zlib.crc32(data[at:at + 48]))
        payload = ctypes.create_string_buffer(size)
        assert size == zstd.ZSTD_decompress(payload, ctypes.c_size_t(size),
                                            data[at + HEADER.size:at + HEADER.size + packed],
                                            ctypes.c_size_t(packed))
        yield Frame(at, number, wall, since_key, payload.raw)
        at += HEADER.size + packed


def _add(body, at, change):
    struct.pack_into("I", body, at, (struct.unpack_from("I", body, at)[0] + change) % 2**32)


def tcp_info_at(body):
    at = 72
    while at < len(body):
        size, kind = struct.unpack_from("HH", body, at)
        if kind == INET_DIAG_INFO and size >= 64:
            return at + 4
        at += (size + 3) // 4 * 4
    return None


def _tick(record, tick):
    if record.table != TCP:
        return
    if record.body[2]:
        _add(record.body, 52, -tick)
    if record.body[1] != LISTEN and (info := tcp_info_at(record.body)):
        for clock in 44, 52, 56:
            _add(record.body, info + clock, tick)


def _add_difference(body, sections, first):
    for group in range((len(body) + 31) // 32):
        column = first + 9 * min(group, 23)
        mask = sections[column].read(1)[0]
        for bit in range(8):
            if mask >> bit & 1:
                _add(body, 32 * group + 4 * bit, _signed(sections[column + 1 + bit].number()))


def _new_body(records, shapes):
    if back := shapes.number():
        return bytearray(records[-back].body)
    size, _ = shapes.number(), shapes.number()
    return bytearray((size - 16 + 3) // 4 * 4)


def _records(sections, earlier):
    records, cursor, tick, kind, missed = [], 0, 0, 0, False
    while sections[2].more:
        operand, code = divmod(sections[2].number(), 16)
        for _ in range(operand if code <= 2 else 0):
            if code == 2:
                record = Record(_new_body(records, sections[3]), kind % 256, kind // 256, [])
            else:
                record = copy.deepcopy(earlier[cursor])
                cursor += 1
            if code == 0:
                _tick(record, tick)
            else:
                _add_difference(record.body, sections, 32 if code == 1 else 256)
            record.missed = missed
            records.append(record)
        cursor += _signed(operand) if code == 3 else 0
        tick += _signed(operand) if code == 4 else 0
        kind = operand if code == 7 else kind
        missed = bool(operand) if code == 9 else missed
    return records


def _read_owners(records, owners, descriptors):
    at = -1
    while owners.more:
        at += 1 + owners.number()
        records[at].owners = []
        for _ in range(owners.number()):
            pid, _, name = owners.number(), owners.number(), owners.text()
            records[at].owners.append((name, pid, descriptors.number()))


def samples(data):
    """Each sample, with the facts that its own frame gives: {(fact, key, name): answer}."""
    records = []
    for frame in frames(data):
        sections, payload, kind = collections.defaultdict(Section), Section(frame.payload), -1
        while payload.more:
            kind += 1 + payload.number()
            sections[kind] = Section(payload.text())
        records = _records(sections, records if frame.since_key else [])
        _read_owners(records, sections[4], sections[5])
        facts = {}
        while sections[1].more:
            fact, flags, _, key = (sections[1].number() for _ in range(4))
            name = sections[1].text() if flags & 4 else None
            facts[fact, key, name] = sections[1].text() if flags & 1 else None
        yield Sample(frame.number, frame.wall, records, facts)
