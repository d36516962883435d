"""A user's own curve or prime, and a whole operation as a plug-in."""

import json
import shutil

import pytest
from support import from_py_ecc

from eccbench import catalog, settings
from eccbench.catalog import declarations
from eccbench.catalog.user_curves import UserCurve, is_prime
from eccbench.curves import MODULI
from eccbench.errors import EccbenchError
from eccbench.files import ROOT

bls = from_py_ecc("optimized_bls12_381")
BLS, WINDOW = ROOT / "examples" / "bls12-381", ROOT / "examples" / "window"

# brainpoolP256t1 takes signatures, and P-224's prime is 1 modulo 4.
OTHERS = """
[curves.brainpool]
p = "A9FB57DB A1EEA9BC 3E660A90 9D838D72 6E3BF623 D5262028 2013481D 1F6E5377"
a = "A9FB57DB A1EEA9BC 3E660A90 9D838D72 6E3BF623 D5262028 2013481D 1F6E5374"
b = "662C61C4 30D84EA4 FE66A773 3D0B76B7 BF93EBC4 AF2F4925 6AE58101 FEE92B04"
gx = "A3E8EB3C C1CFE7B7 732213B2 3A656149 AFA142C4 7AAFBC2B 79A19156 2E1305F4"
gy = "2D996C82 3439C56D 7F7B22E1 4644417E 69BCB6DE 39D02700 1DABE8F3 5B25C9BE"
n = "A9FB57DB A1EEA9BC 3E660A90 9D838D71 8C397AA3 B561A6F7 901E0E82 974856A7"

[curves.secp224r1]
p = 0xffffffffffffffffffffffffffffffff000000000000000000000001
a = -3
b = 0xb4050a850c04b3abf54132565044b0b7d7bfd8ba270b39432355ffb4
gx = 0xb70e0cbd6bb4bf7f321390b94a03c1d356c21122343280d6115c1d21
gy = 0xbd376388b5f723fb4c22dfe6cd4375a05a07476444d5819985007e34
n = 0xffffffffffffffffffffffffffff16a2e0b8f03e13dd29455c5c2a3d

[curves.poly1305]
p = 1361129467683753853853498429727072845819
"""


@pytest.fixture
def others(tmp_path):
    (path := tmp_path / "others.toml").write_text(OTHERS)
    return path


def edited(example, tmp_path, old, new, name="eccbench.toml"):
    path = shutil.copytree(example, tmp_path / "my plug-in") / name
    assert path.read_text().count(old) == 1
    path.write_text(path.read_text().replace(old, new))
    return path.parent


def point(multiple):
    x, y = bls.normalize(bls.multiply(bls.G1, multiple))
    return {"x": f"{x.n:096x}", "y": f"{y.n:096x}"}


@pytest.mark.parametrize("variant", ["tuned", "gecc", "jacobian", "window"])
def test_g1_of_bls12_381_agrees_with_py_ecc(cli, backend_name, variant):
    scalars = [1, 2, bls.curve_order - 1, 3**150]
    # (0, 2) is on the curve, and has the order 3.
    rows = [{"k": hex(k), **point(7)} for k in scalars] + [{"k": "1", "x": "0", "y": "2"}]
    done = cli(
        *("eval", "variable-base", "--curve", "bls12-381", "--variant", variant),
        *("--plugin", BLS, "--plugin", WINDOW, "--backend", backend_name),
        stdin="\n".join(map(json.dumps, rows)),
        status=1,
    )
    *right, outside = map(json.loads, done.stdout.splitlines())
    assert right == [point(7 * k) for k in scalars]
    assert "subgroup" in outside["error"]


@pytest.mark.parametrize(
    ("curve", "operation", "variants"),
    [
        ("bls12-381", "mulmod", ["sos", "cgbn-style-2", "dpf", "rns-32", "ci-4thread"]),
        ("bls12-381", "fixed-base", ["tuned", "gecc", "jacobian"]),
        ("brainpool", "ecdsa-verify", ["jacobian"]),
        ("secp224r1", "point-add", ["gecc"]),
        ("poly1305", "inverse", ["gecc"]),
    ],
)
def test_it_is_measured_like_ours(cli, backend_name, others, curve, operation, variants):
    chosen = {"curves": [curve], "operations": [operation], "variants": variants, "batches": [40]}
    config = cli.config(plugins=[str(BLS), others.name], **chosen)
    cli("run", "--config", config, "--backend", backend_name)
    rows = cli.json("show", "runs")
    assert {(r["curve"], r["variant"], r["verified"]) for r in rows} == {
        (curve, variant, True) for variant in variants
    }


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("00000000 " * 8, 0),
        ("00000000 " * 7 + "00000012", 0x12),
        ("00000000\n  00000012", 0x12),
        ("12345678 00000012", 0x1234567800000012),
        ("00:12", 0x12),
        ("12:34", 0x1234),
        ("012", 0x12),
        ("18 (0x12)", 0x12),
    ],
)
def test_hexadecimal_as_standards_print_it_needs_no_letter(text, value):
    assert UserCurve(p=text).p == value


def test_a_curve_gets_what_suits_it_and_only_with_its_plugin(others):
    def offered(curve, axis):
        return {getattr(b, axis) for b in catalog.benchmarks([BLS, others]) if b.curve == curve}

    assert {"ecdsa-sign", "ecdh"} <= offered("brainpool", "operation")
    assert not {"ecdsa-sign", "ecdh", "sm2-sign"} & offered("bls12-381", "operation")
    assert "inverse" in offered("poly1305", "operation")
    assert "point-add" not in offered("poly1305", "operation")
    assert offered("bls12-381-n", "variant") - offered("bls12-381", "variant") == {"cgbn-style-4"}
    assert not any(b.curve == "brainpool" for b in catalog.benchmarks())


def test_a_manifest_may_spell_out_a_built_in_curve_or_its_prime(tmp_path):
    built_in = {b.name: b.kernel for b in catalog.benchmarks()}
    (prime := tmp_path / "p.toml").write_text(f"[curves.bls12-381]\np = {bls.field_modulus}\n")
    for plugin in (BLS, prime):
        spelt_out = {b.name: b.kernel for b in catalog.benchmarks([plugin])}
        assert built_in.items() <= spelt_out.items()
        assert "inverse.bls12-381.jacobian" in spelt_out.keys() - built_in.keys()


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("aaab", "aaad", "p is not a prime"),
        (
            'p = "0x1a0111ea397fe69a4b1ba7b6434bacd764774b84f38512bf6730d2a0f6b0f6241e',
            'p = "0x',
            "bits",
        ),
        ("a = 0", "a = 5", "not on the curve"),
        ("a = 0\nb = 4", "a = -3\nb = 2", "singular"),
        ("b = 4", "b = 0", "b must not be 0"),
        ("b = 4", "b = 5", "not on the curve"),
        ("b = 4", 'b = "12"', "0x before hexadecimal"),
        ("b = 4", 'b = "1 024"', "0x before hexadecimal"),
        ("b = 4", "b = 4.000", "thousands separator"),
        ("b = 4", 'b = "four"', "hexadecimal digits"),
        ("b = 4", "b = true", "a number"),
        ("b = 4", "", "also needs b"),
        ("b = 4", "b = 4\nh = 1", "h: Extra"),
        ("00000001", "00000003", "n is not a prime"),
        ('n = "', f'n = "{MODULI["sm2-n"]:x}" # ', "not the order"),
        ('gx = "0x17', 'gx = "0x27', "from 0 to p - 1"),
        ("curves.bls12-381", "curves.sm2", "name sm2 is taken"),
        ("curves.bls12-381", 'curves."a.b"', "pattern"),
        ("curves.bls12-381", "curve.bls12-381", "Did you mean 'curves'"),
    ],
)
def test_a_fault_in_a_curve_is_named(tmp_path, old, new, cause):
    plugin = edited(BLS, tmp_path, old, new)
    with pytest.raises(EccbenchError, match=cause) as raised:
        catalog.benchmarks([plugin])
    assert str(plugin) in str(raised.value)


def test_a_curve_as_windows_saves_it_and_in_upper_case(tmp_path):
    lines = (BLS / "eccbench.toml").read_text().splitlines()
    values = (line.partition("=") for line in lines)
    text = "\r\n\r\n".join(key + sign + value.upper() for key, sign, value in values)
    (saved := tmp_path / "saved.toml").write_bytes(text.encode("utf-8-sig"))
    assert declarations.read(saved) == declarations.read(BLS / "eccbench.toml")


def test_the_test_for_primes():
    assert all(map(is_prime, MODULI.values()))
    small = [n for n in range(5, 2000) if all(n % d for d in range(2, n))]
    assert [n for n in range(5, 2000) if is_prime(n)] == small
    # A strong pseudoprime to every prime base up to 37.
    assert not is_prime(318665857834031151167461)


def test_a_whole_operation_is_compared_with_ours():
    chosen = settings.resolve({"include": ["mulmod.sm2.sos"]}, plugins=[WINDOW]).benchmarks()
    ours = [b.name for b in catalog.select(["variable-base"], ["sm2"]) if not b.ranks_fields]
    assert [b.name for b in chosen[1:]] == [*ours, "variable-base.sm2.window"]
    assert {"variable-base.sm2.gecc", "variable-base.sm2.jacobian"} <= {*ours}


def test_a_wrong_operation_fails_alone(cli, backend_name):
    plugin = edited(WINDOW, cli.folder, "Curve::ORDER_BITS - 1", "254", "window.cuh")
    config = cli.config(plugins=[str(plugin)], variants=["window", "jacobian"], batches=[40])
    command = ("run", "--config", config, "--operation", "variable-base")
    done = cli(*command, "--backend", backend_name, status=1)
    assert "variable-base.sm2.window: wrong known answer" in done.stderr
    verified = {row["variant"]: row["verified"] for row in cli.json("show", "runs")}
    assert verified == {"jacobian": True, "window": False}


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ('kind = "curve"', "", 'kind = "curve"'),
        ('name = "window"', 'name = "gecc"', "already in the catalog"),
        ('sm2 = "gecc"', 'p256 = "gecc"', "field variant for p256"),
        ('sm2 = "gecc"', 'sm3 = "gecc"', "Did you mean 'sm2'"),
        ('sm2 = "gecc"', 'curve448 = "sos"', "curve for variable-base"),
        ('fields = { sm2 = "gecc" }\nown_curves_field = "sos"', "", "has no curve"),
        ('field = "sos"', 'field = "sso"', "Unknown own_curves_field"),
        ("function =", "funktion =", "Did you mean 'function'"),
        (
            'sm2 = "gecc" }\nown_curves_field = "sos"\n\n[operations.variable-base]',
            'p256 = "sos" }\n[operations.sm2-sign]',
            "sm2-sign runs on sm2",
        ),
        ("operations.variable-base", "operations.varbase", "Unknown operation"),
        ('"window.cuh"', '"window.cuh"\npersist = "absent"', "one of scratch"),
    ],
)
def test_a_fault_in_an_operations_manifest_is_named(tmp_path, old, new, cause):
    with pytest.raises(EccbenchError, match=cause):
        catalog.benchmarks([edited(WINDOW, tmp_path, old, new)])
