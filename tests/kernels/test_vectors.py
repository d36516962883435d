"""Botan's public vectors, through the reference and through `eval`."""

import hashlib
import re

import pytest
from support import evaluated, matches, skip_if_left_to_a_gpu

from eccbench import catalog
from eccbench.curves import CURVES
from eccbench.files import ROOT
from eccbench.operations import OPERATIONS, expected
from eccbench.reference import weierstrass

SECTIONS = {"sm2": "sm2p256v1", "secp256k1": "secp256k1"}
SECTIONS |= {f"p{bits}": f"secp{bits}r1" for bits in (192, 224, 256, 384, 521)}
BRAINPOOL, PLUGINS = "brainpoolP256r1", [ROOT / "examples" / name for name in ("curves", "window")]
FILES = {"fixed-base": "base", "variable-base": "var"}


def decode(curve, text):
    """A point in SEC 1's encoding."""
    if text == "00":
        return weierstrass.INFINITY
    if text.startswith("04"):
        return divmod(int(text[2:], 16), 16 ** (len(text) // 2 - 1))
    point = weierstrass.lift(curve, int(text[2:], 16))
    return point if point[1] % 2 == int(text[:2]) % 2 else weierstrass.negate(curve, point)


def cases(test_data, operation, name):
    """Pairs of a row and its answer. Some scalars in the files are not reduced."""
    path = test_data / "vectors" / "pointmul" / f"botan_ecc_{FILES[operation]}_point_mul.vec"
    section = path.read_text().split(f"[{SECTIONS.get(name, 'brainpool256r1')}]")[1].split("\n[")[0]
    curve, found, fields = CURVES[name], [], {}
    for line in section.splitlines():
        if "=" in line and not line.startswith("#"):
            key, value = map(str.strip, line.split("="))
            fields[key] = value
            if operation == "fixed-base" and key == "P":
                found.append(((int(fields["k"], 16) % curve.n,), decode(curve, value)))
            elif key == "Z":
                row = (int(fields["k"], 16) % curve.n, *decode(curve, fields["P"]))
                found.append((row, decode(curve, value)))
    assert len(found) >= (2 if name == BRAINPOOL else 3)
    return found


@pytest.mark.parametrize("operation", FILES)
@pytest.mark.parametrize("name", SECTIONS)
def test_the_reference(test_data, operation, name):
    for row, answer in cases(test_data, operation, name):
        assert expected(operation, name, row) == answer


@pytest.mark.parametrize("entry", catalog.select(FILES, SECTIONS), ids=lambda b: b.name)
def test_the_kernels(test_data, backend_name, entry):
    skip_if_left_to_a_gpu(entry, backend_name)
    if backend_name == "host" and matches(entry, "*.rns-type1", "*.sm2.jacobian-*"):
        pytest.skip("it is too slow without a GPU")
    found = cases(test_data, entry.operation, entry.curve)
    if entry.variant in ("rns-kawamura", "jacobian") and entry.operation == "variable-base":
        generator = CURVES[entry.curve].generator
        found += [(k + generator, p) for k, p in cases(test_data, "fixed-base", entry.curve)]
    if backend_name == "host" and matches(entry, "*.p384.rns-*", "*.p521.rns-*"):
        found = found[:: len(found) // 3 + 1]
    keys = OPERATIONS[entry.operation].inputs
    lines = [dict(zip(keys, map(hex, row), strict=True)) for row, _ in found]
    got = evaluated(entry, backend_name, lines)
    assert [(int(p["x"] or "0", 16), int(p["y"] or "0", 16)) for p in got] == [p for _, p in found]


def brainpools_signatures(test_data):
    """Yields the key, digest, nonce, r and s. The nonce follows from the others."""
    text = (test_data / "vectors" / "ecdsa" / "botan_ecdsa_rfc6979.vec").read_text()
    section, n = text.split("Group = brainpool256r1")[1].split("Group")[0], CURVES[BRAINPOOL].n
    fields = {}
    for key, value in re.findall(r"(\w+) = (\S+)", section):
        fields[key] = value
        if key == "Signature":
            digest = hashlib.new(fields["Hash"].replace("-", ""), bytes.fromhex(fields["Msg"]))
            d, e = int(fields["X"], 16), int.from_bytes(digest.digest()[:32])
            r, s = divmod(int(value, 16), 2**256)
            yield d, e, (e + r * d) * pow(s, -1, n) % n, r, s


def brainpools_cases(test_data, operation):
    """Pairs of a row and its answer, with the columns in the order of the operation."""
    curve, products = CURVES[BRAINPOOL], cases(test_data, "variable-base", BRAINPOOL)
    finite = [(row, point) for row, point in products if row[0] and point != weierstrass.INFINITY]

    def times(k, point=curve.generator):
        return weierstrass.multiply(curve, k, point)

    signatures = [*brainpools_signatures(test_data)]
    return {
        "fixed-base": lambda: cases(test_data, "fixed-base", BRAINPOOL),
        "variable-base": lambda: products,
        "shared-scalar": lambda: products[-1:],
        "point-add": lambda: [((*times(k - 1, p), *p), z) for (k, *p), z in finite[:9]],
        "point-double": lambda: [
            (times(k * (curve.n + 1) // 2, p), z) for (k, *p), z in finite[:9]
        ],
        "ecdh": lambda: [(row, point[:1]) for row, point in finite],
        "ecdsa-sign": lambda: [((d, e, k), (r, s)) for d, e, k, r, s in signatures],
        "ecdsa-verify": lambda: [
            ((*times(d), e ^ wrong, r, s), (not wrong,))
            for d, e, _, r, s in signatures
            for wrong in (0, 1)
        ],
    }[operation]()


@pytest.mark.parametrize(
    "entry",
    [b for b in catalog.select((), [BRAINPOOL], (), PLUGINS) if OPERATIONS[b.operation].on_points],
    ids=lambda b: b.name,
)
def test_every_variant_on_a_users_curve_with_a_general_a(test_data, backend_name, entry):
    found, keys = brainpools_cases(test_data, entry.operation), OPERATIONS[entry.operation].inputs
    lines = [dict(zip(keys, map(hex, row), strict=True)) for row, _ in found]
    got = [answer.values() for answer in evaluated(entry, backend_name, lines)]
    numbers = [tuple(v if isinstance(v, bool) else int(v or "0", 16) for v in row) for row in got]
    assert numbers
    assert numbers == [answer for _, answer in found]


@pytest.mark.parametrize("p", [3, 5, 7, 13, 17, 41, 97, 193, 257])
def test_the_references_square_root_finds_exactly_the_squares(p):
    roots = {value: weierstrass.square_root(value, p) for value in range(p)}
    assert {v for v, root in roots.items() if root is not None} == {x * x % p for x in range(p)}
    assert all(root * root % p == v for v, root in roots.items() if root is not None)
