"""GeNIe, Hugin, Netica and aGrUM: what their files may hold, and what is refused."""

import re
from dataclasses import replace

import numpy as np
import pytest

import bedside
from bedside.commands.query.loading import load_network
from bedside.errors import InputError
from bedside.networks import bif, hugin, netica, xdsl, xmlbif

# One diagram in three formats. Treating is worth 0.75 * 0.9 * 6 + 0.25 * 0.7 * 6 + 3 = 8.1.
XDSL = """<smile version="1.0" id="clinic">
<nodes>
<cpt id="age"><state id="young"/><state id="old"/><probabilities>0.75 0.25</probabilities></cpt>
<noisymax id="ill"><state id="yes"/><state id="no"/><parents>age</parents>
<strengths>1 0</strengths><parameters>0.2222222222222222 0.7777777777777778 0 1 0.1 0.9</parameters>
</noisymax>
<deterministic id="well"><state id="yes"/><state id="no"/><parents>ill</parents>
<resultingstates>no yes</resultingstates></deterministic>
<decision id="treat"><state id="yes"/><state id="no"/></decision>
<utility id="half"><parents>treat well</parents><utilities>4.5 1.5 5 -5</utilities></utility>
<mau id="all"><parents>half</parents><weights>2</weights></mau>
</nodes>
<extensions><genie><submodel id="s"><node id="age"><name>Age, "years"</name></node></submodel>
</genie></extensions>
</smile>"""
NET = """net { HR_Desc = "50% {odd}; text"; }
node ill { states = ("yes" "no"); experience = (1 2); }
node age { label = "Age, \\"years\\""; states = ("" "");
  subtype = interval; state_values = (0 65 infinity); }
discrete node well { states = ("yes" "no"); }
decision treat { states = ("yes" "no"); }
utility worth { }
potential (age) { data
  = (0.75 0.25); }
potential (ill | age) { data = ((0.1 0.9) % under 65
  (0.3 0.7)); }
potential (well | ill) { data = ((0 1) (1 0)); }
potential (worth | treat well) { data = ((9 3) (10 -10)); }
"""
DNE = """// ~->[DNET-1]->~
bnet clinic {
define node Binary { kind = NATURE; discrete = TRUE; states = (yes, no); };
visual V1 { nodefont = font {shape= "Arial"; size= 9;}; };
node age { discrete = FALSE; kind = NATURE; levels = (0, 65, INFINITY); parents = ();
  title = "Age, \\
     \\"years\\""; probs = (0.75, 0.25); };
node ill (Binary) { inputs = (, ); parents = (age); statetitles = ("Is ill", );
  probs = ((0.1, 0.9), // 0 to 65
    (0.3, 0.7)); // 65 to 99 ;
  evidence = yes; user U1 { note = "a // b"; }; };
node well (Binary) { chance = DETERMIN; parents = (ill); functable = (no, #0); };
node treat { kind = DECISION; states = (yes, no); parents = (); functable = (no); };
node worth { kind = UTILITY; parents = (treat, well); functable = (9, 3, 10, -10); };
node note { kind = CONSTANT; discrete = FALSE; parents = (); }; /* a remark */
};
"""
FILES = {xdsl: XDSL, hugin: NET, netica: DNE}


@pytest.mark.parametrize("format", FILES)
def test_each_format_is_known_by_its_text(format, tmp_path):
    (tmp_path / "network.txt").write_text(FILES[format], newline="\r\n")
    found = bedside.query(tmp_path / "network.txt")
    assert found.expected_utility == pytest.approx({"yes": 8.1, "no": 7})
    assert found.diagram.find('age, "years"') == found.diagram.numbers["age"]
    assert list(found.diagram.cuts.values()) == [(0, 65, np.inf)] * (format is not xdsl)
    assert any("ill=yes" in warning for warning in found.warnings) == (format is netica)


@pytest.mark.parametrize("format", [xdsl, hugin, xmlbif, bif])
def test_what_is_written_is_read_back(format):
    network = netica.parse(DNE, "clinic.dne")
    network = replace(network, names=("âge (y)", "node", "1 <&>", "treat"))
    if format is bif:
        network = replace(network, decisions=(), utilities=())
    again = format.parse(format.write(network), "saved")
    for variable, name in enumerate(network.names):
        other = again.numbers[name]
        assert again.states[other] == network.states[variable]
        assert again.table(other) == pytest.approx(network.table(variable))
        assert (other in again.decisions) == (variable in network.decisions)
        for key in ("cuts", "labels", "state_labels"):
            assert getattr(again, key).get(other) == getattr(network, key).get(variable)
    assert [u.values.tolist() for u in again.utilities] == [
        u.values.tolist() for u in network.utilities
    ]


@pytest.mark.parametrize(
    ("format", "old", "new", "message"),
    [
        (xdsl, "<nodes>", '<nodes><equation id="x"/>',
         'line 2: "x" is a node of the type <equation>'),
        (xdsl, "</nodes>", "</nodes><dynamic/>", "line 12: <dynamic>: a dynamic network"),
        (xdsl, "<weights>2</weights>", "<expression>half^2</expression>", "<expression>"),
        (xdsl, "1 0</str", "1 1</str", "line 5: the strengths"),
        (xdsl, "no yes</res", "no maybe</res", 'line 8: "well" has no state "maybe"'),
        (xdsl, "<smile", '<!DOCTYPE smile [<!ENTITY a "b">]><smile', "entities"),
        (xdsl, "<nodes>", "<a>" * 50, "nest over"),
        (hugin, "discrete node", "continuous node", 'line 5: "well" is a continuous node'),
        (hugin, "utility worth { }", "instance x : other (a = b) { }", "instance of a class"),
        (hugin, "data = ((0 1) (1 0))", "model_data = (not (ill))", "expression .* no table"),
        (hugin, "(0.3 0.7)", "(0.7 0.7)", "line 11: .* add up to 1.4"),
        (hugin, "(well | ill)", "(well | worth)", "the utility node"),
        (hugin, "net {", "net {" * 50, "nest over"),
        (netica, "functable = (no, #0)", 'equation = "!ill"', 'line 12: "well" has an equation'),
        (netica, "inputs = (, )", "delays = (1)", "dynamic network"),
        (netica, "levels = (0, 65, INFINITY);", "", "continuous and has no intervals"),
        (netica, "10, -10", "10, @undef", 'line 14: "@undef" is not a finite number'),
        (netica, "(0.3, 0.7));", "(0.3, 0.7);", 'line 9: .* "probs"'),
    ],
)  # fmt: skip
def test_what_cannot_be_read_is_refused_by_name(format, old, new, message):
    with pytest.raises(InputError, match=message):
        format.parse(FILES[format].replace(old, new), "file")


@pytest.mark.parametrize("format", FILES)
def test_a_damaged_file_is_refused_with_its_line_or_is_a_network(format):
    text, rng, refused = FILES[format], np.random.default_rng(0), 0
    pieces = ["", "", " ", *'{}();,|"<=%#\\\0', "1e999", "nan", "-1", "/*", "age", "treat"]
    for at, length, piece in rng.integers([len(text), 15, len(pieces)], size=(600, 3)):
        try:
            network = format.parse(text[:at] + pieces[piece] + text[at + length :], "damaged")
        except InputError as error:
            assert re.match(r"damaged, line \d+: ", str(error))
            refused += 1
        else:
            assert all(np.allclose(network.table(v).sum(-1), 1) for v in range(len(network)))
            assert all(np.isfinite(utility.values).all() for utility in network.utilities)
    assert refused > 350


def test_a_declared_encoding_is_followed(tmp_path):
    text = '<?xml version="1.0" encoding="ISO-8859-2"?>' + XDSL.replace("Age, ", "Wiek ś ")
    (tmp_path / "old.xdsl").write_text(text, "iso-8859-2")
    assert load_network(tmp_path / "old.xdsl")._model.labels == {0: 'Wiek ś "years"'}


def test_agrums_intervals_are_read():
    network = replace(hugin.parse(NET, "clinic.net"), cuts={})
    states = (network.states[0], ("[0;40[", "[40;99.5]"), *network.states[2:])
    assert xmlbif.parse(xmlbif.write(replace(network, states=states)), "").cuts == {
        1: (0, 40, 99.5)
    }
