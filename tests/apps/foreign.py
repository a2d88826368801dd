"""Other programs' formats, written and read with numpy alone. Links are (t, z, y, x, 4, 3, 3)."""
import struct
import zlib

import h5py
import numpy as np


def reals_of(numbers, dtype):
    return np.ascontiguousarray(numbers, "c16").view("f8").astype(dtype)


def plaquette(links):
    def shifted(mu, along):
        return np.roll(links[..., mu, :, :], -1, axis=3 - along)

    return np.mean([(links[..., mu, :, :] @ shifted(nu, mu)
                     * (links[..., nu, :, :] @ shifted(mu, nu)).conj()).real.mean() * 3
                    for mu in range(4) for nu in range(mu)])


def rotated_sums(words):
    words = np.asarray(words, "u8")
    shifted = [words << (np.arange(words.size, dtype="u8") % period) for period in (29, 31)]
    return [int(np.bitwise_xor.reduce(s | s >> 32)) & 0xFFFFFFFF for s in shifted]


def nersc(links, dtype=">f8", rows=3, newline="\n", **changes):
    reals = reals_of(links[..., :rows, :], dtype)
    header = {
        "DATATYPE": "4D_SU3_GAUGE" + ("_3x3" if rows == 3 else ""),
        **{f"DIMENSION_{axis + 1}": links.shape[3 - axis] for axis in range(4)},
        "CHECKSUM": f"{reals.view(dtype[0] + 'u4').sum(dtype='u4'):08x}",
        "LINK_TRACE": np.trace(links, axis1=-2, axis2=-1).real.mean() / 3,
        "FLOATING_POINT": f"IEEE{8 * reals.itemsize}{'BIG' if dtype[0] == '>' else 'LITTLE'}",
        **changes}
    lines = [f"{key} = {value}" for key, value in header.items() if value is not None]
    return newline.join(["BEGIN_HEADER", *lines, "END_HEADER", ""]).encode() + reals.tobytes()


def split_nersc(content):
    header, _, data = content.partition(b"END_HEADER\n")
    return dict(line.split(" = ", 1) for line in header.decode().splitlines()[1:]), data


def milc(links, order="<"):
    reals = reals_of(links, order + "f4")
    sums = rotated_sums(reals.view(order + "u4").ravel())
    header = np.array([20103, *links.shape[3::-1], *[0] * 17, *sums], order + "u4")
    return header.tobytes() + reals.tobytes()


def openqcd(links, trace=None):
    nt, nz, ny, nx = links.shape[:4]
    pairs = [np.roll(links[..., mu, :, :], back, axis=3 - mu)
             for mu in (3, 0, 1, 2) for back in (0, 1)]
    sites = np.stack(pairs, axis=4).transpose(0, 3, 2, 1, 4, 5, 6)
    odd = np.indices((nt, nx, ny, nz)).sum(axis=0) % 2 == 1
    header = struct.pack("<4id", nt, nx, ny, nz, 3 * plaquette(links) if trace is None else trace)
    return header + reals_of(sites[odd], "<f8").tobytes()


def lime(records):
    content = b""
    for kind, payload in records:
        payload = payload.encode() if isinstance(payload, str) else payload
        content += struct.pack(">IHHQ128s", 0x456789AB, 1, 0, len(payload), kind.encode())
        content += payload + b"\0" * (-len(payload) % 8)
    return content


def split_lime(content):
    records = []
    while content:
        magic, version, _, size, kind = struct.unpack(">IHHQ128s", content[:144])
        assert (magic, version) == (0x456789AB, 1)
        records.append((kind.rstrip(b"\0").decode(), content[144:144 + size]))
        content = content[144 + size + -size % 8:]
    return records


def tags(**values):
    return "".join(f"<{name}>{value}</{name}>" for name, value in values.items())


def data_records(kind, field, dtype):
    """The sites of a field on four axes, and their checksum."""
    sites = reals_of(field, dtype).reshape(np.prod(field.shape[:4]), -1)
    suma, sumb = rotated_sums([zlib.crc32(site.tobytes()) for site in sites])
    return [(kind, sites.tobytes()),
            ("scidac-checksum", tags(scidacChecksum=tags(suma=f"{suma:x}", sumb=f"{sumb:x}")))]


def ildg_records(links, dtype=">f8", **changes):
    lt, lz, ly, lx = links.shape[:4]
    described = {"field": "su3gauge", "precision": 8 * int(dtype[-1]),
                 "lx": lx, "ly": ly, "lz": lz, "lt": lt, **changes}
    return [("ildg-format", tags(ildgFormat=tags(**described))),
            *data_records("ildg-binary-data", links, dtype)]


def scidac_records(links, dtype=">f8"):
    size = int(dtype[-1])
    return [("scidac-private-file-xml", tags(dims=" ".join(map(str, links.shape[3::-1])))),
            ("scidac-private-record-xml", tags(
                precision="FD"[size // 8], colors=links.shape[-1],
                typesize=2 * size * links.shape[-1] ** 2, datacount=4)),
            *data_records("scidac-binary-data", links, dtype)]


def hadrons_records(vector, index, dtype=">f8"):
    size = int(dtype[-1])
    extents = "".join(f"\n  <elem>{extent}</elem>" for extent in vector.shape[3::-1])
    data, checksum = data_records("ildg-binary-data", vector, dtype)
    return [("grid-format", tags(FieldMetaData=tags(
                dimension=extents, plaquette=0, floating_point=f"IEEE{8 * size}BIG"))),
            ("scidac-record-xml", tags(Record=tags(index=index))),
            ("scidac-private-record-xml", tags(
                precision="FD"[size // 8], typesize=2 * size * vector[0, 0, 0, 0].size,
                datacount=1)),
            data, ("FieldNormMetaData", tags(norm2=np.vdot(vector, vector).real)), checksum]


def flipped(content, place):
    return content[:place] + bytes([content[place] ^ 4]) + content[place + 1:]


def write_array(path, array, name="data", **options):
    with h5py.File(path, "w") as file:
        file.create_dataset(name, data=array, **options)
    return path


def read_array(path):
    with h5py.File(path) as file:
        return file["data"][...]
