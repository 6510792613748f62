"""--bpf-maps and --bpf-map-id, on socket storage that the test makes."""

import ctypes
import os
import platform
import struct

import pytest

SYS_BPF = {"x86_64": 321, "aarch64": 280}
MAP_CREATE, MAP_UPDATE_ELEM, OBJ_GET_INFO_BY_FD, BTF_LOAD = 0, 2, 15, 18
ARRAY, SK_STORAGE, NO_PREALLOC = 2, 24, 1

NAMES = b"\0int\0tally\0hits\0misses\0"
TYPES = struct.pack("13I", 1, 1 << 24, 4, 1 << 24 | 32,  # 1: int
                    5, 4 << 24 | 2, 8, 11, 1, 0, 16, 1, 32)  # 2: struct tally { int hits, misses; }
BTF = struct.pack("HBB5I", 0xeb9f, 1, 0, 24, 0, len(TYPES), len(TYPES), len(NAMES)) + TYPES + NAMES


def bpf(command, layout, *values):
    """Bytes among the values are passed by address; their buffers come back with the result."""
    buffers = {at: ctypes.create_string_buffer(value) for at, value in enumerate(values)
               if isinstance(value, bytes)}
    attr = struct.pack(layout, *(ctypes.addressof(buffers[at]) if at in buffers else value
                                 for at, value in enumerate(values)))
    result = ctypes.CDLL(None, use_errno=True).syscall(
        SYS_BPF[platform.machine()], command, ctypes.create_string_buffer(attr), len(attr))
    if result < 0:
        pytest.skip(f"cannot make BPF socket storage ({os.strerror(ctypes.get_errno())})")
    return result, list(buffers.values())


@pytest.fixture
def new_map(real_root, sockq, cleanup):
    """new_map({socket: (hits, misses)}) gives the id of a map with those values."""
    def keep(fd):
        cleanup.callback(os.close, fd)
        return fd

    def make(values, kind=SK_STORAGE):
        btf = keep(bpf(BTF_LOAD, "QQI", BTF, 0, len(BTF))[0])
        size = (0, NO_PREALLOC) if kind == SK_STORAGE else (1, 0)
        fd = keep(bpf(MAP_CREATE, "5I28x3I", kind, 4, 8, *size, btf, 1, 2)[0])
        for sock, value in values.items():
            bpf(MAP_UPDATE_ELEM, "I3Q", fd, struct.pack("i", sock.fileno()),
                struct.pack("ii", *value), 0)
        _, (info,) = bpf(OBJ_GET_INFO_BY_FD, "IIQ", fd, 8, bytes(8))
        return struct.unpack_from("II", info)[1]

    if platform.machine() not in SYS_BPF:
        pytest.skip("the number of the bpf call is not known here")
    if "without libbpf" in sockq("-tl", "--bpf-maps", status=None).stderr:
        pytest.skip("built without libbpf")
    return make


def test_values_are_printed_with_their_types(sockq, sockets, new_map):
    map_id = new_map({sockets.listen(7100): (3, 0)})
    assert sockq("-Htln", "--bpf-maps").lines[1:] == [
        f"\tmap_id:{map_id} [", "\t\t(struct tally){", "\t\t\t.hits = (int)3,",
        "\t\t\t.misses = (int)0,", "\t\t}", "\t]"]


def test_ids_choose_among_maps(sockq, sockets, new_map):
    both, one = sockets.listen(7100), sockets.listen(7101)
    first, second = new_map({both: (1, 2), one: (3, 4)}), new_map({both: (5, 6)})
    of_both, of_one = sorted(sockq("-HtlnO", "--bpf-maps").lines)
    assert of_one.endswith(f" map_id:{first} [ (struct tally){{.hits = (int)3,"
                           ".misses = (int)4,} ]")
    assert f"map_id:{first} " in of_both and f"map_id:{second} " in of_both
    of_both, of_one = sorted(sockq("-HtlnO", f"--bpf-map-id={second}").lines)
    assert "map_id" not in of_one and of_both.count("map_id") == 1 and "(int)5" in of_both


def test_a_wrong_id_is_an_error(sockq, netns, new_map):
    array = new_map({}, ARRAY)
    assert "not socket storage" in sockq("-t", f"--bpf-map-id={array}", status=1).stderr
    assert "no BPF map" in sockq("-t", "--bpf-map-id=2000000000", status=1).stderr


def test_maps_need_privilege(sockq_nobody, netns, new_map):
    assert "not permitted" in sockq_nobody("-t", "--bpf-maps", status=1).stderr
