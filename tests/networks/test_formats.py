import numpy as np
import pytest

import bedside
from bedside import InputError
from bedside.commands.query.loading import load_network
from bedside.commands.query.network_files import example_network
from bedside.networks import bif, xmlbif

SMALL = """network small { }
variable a { type discrete [ 2 ] { yes, no }; }
variable b { type discrete [ 2 ] { yes, no }; }
probability ( a ) { table 0.2, 0.8; }
probability ( b | a ) {
  (yes) 0.9, 0.1;
  (no) 0.3, 0.7;
}
"""


@pytest.mark.parametrize("name", ["asia", "child", "alarm", "sachs", "hepar2", "pathfinder"])
@pytest.mark.parametrize("format", [bif, xmlbif])
def test_published_networks_survive_writing(published, name, format):
    network = load_network(published(name))._model
    again = format.parse(format.write(network), "copy")
    assert (again.names, again.states, again.parents) == (
        network.names, network.states, network.parents
    )  # fmt: skip
    for one, other in zip(again.tables, network.tables, strict=True):
        assert np.abs(one - other).max() < 1e-15


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("0.3, 0.7", "0.3, 0.702", "line 7.*1.002"),
        ("0.3, 0.7", "-0.3, 1.3", "line 7"),
        ("  (no) 0.3, 0.7;\n", "", "line 5.*no"),
        ("( a ) { table 0.2, 0.8;", "( a | b ) { (yes) 0.2, 0.8; (no) 0.2, 0.8;", "line .*cycle"),
        ("(no) 0.3", "(maybe) 0.3", "line 7.*maybe"),
    ],
)
def test_a_faulty_network_is_refused_with_its_line(old, new, message):
    with pytest.raises(InputError, match=message):
        bif.parse(SMALL.replace(old, new), "small.bif")


def test_a_small_miss_is_rescaled():
    table = bif.parse(SMALL.replace("0.3, 0.7", "0.3, 0.7005"), "small.bif").tables[1]
    assert table[1] == pytest.approx(np.array([0.3, 0.7005]) / 1.0005)


@pytest.mark.parametrize("format", [bif, xmlbif])
def test_a_mangled_file_is_refused_or_is_a_network(format):
    text, rng = format.write(bif.parse(example_network(), "example")), np.random.default_rng(0)
    pieces, refused = ["", "{", "}", "(", ";", ",", "|", '"', "<", "1e999", "nan", "\0", "/*"], 0
    for at, length, piece in rng.integers([len(text), 12, len(pieces)], size=(400, 3)):
        try:
            network = format.parse(text[:at] + pieces[piece] + text[at + length :], "mangled")
        except InputError:
            refused += 1
        else:
            assert all(np.allclose(table.sum(axis=-1), 1) for table in network.tables)
    assert refused > 250


def test_xml_entities_are_refused():
    with pytest.raises(InputError):
        xmlbif.parse('<!DOCTYPE BIF [<!ENTITY a "aaaa">]><BIF>&a;</BIF>', "entity.xml")


@pytest.mark.parametrize("name", ["network.bif", "network.xml"])
def test_a_file_of_the_first_release_gives_the_same_answers(name, request):
    found = bedside.query(request.path.with_name("version_1") / name, given="b=yes")
    assert found.marginals["a"]["yes"] == pytest.approx(0.18 / 0.42)
    assert found.network._model.arbitrary == {(0, 1)}
