import json

import numpy as np
import polars as pl
import pytest

import bedside
from bedside import InputError


def chain_and_collider(kind, rows=3000, seed=0):
    """a → b → c ← d and c → e; f stands alone. Only a's arc could run either way."""
    rng = np.random.default_rng(seed)

    def node(*parents, cut=kind == "discrete"):
        values = rng.normal(size=rows) + sum(parents)
        return np.sign(values) if cut else values

    a, d, f = node(), node(cut=kind != "continuous"), node()
    c = node(b := node(a), d)
    frame = pl.DataFrame({"a": a, "b": b, "c": c, "d": d, "e": node(c), "f": f})
    words = {"discrete": "abcdef", "mixed": "d", "continuous": ""}[kind]
    return frame.with_columns(pl.col(n).replace_strict([-1, 1], ["no", "yes"]) for n in words)


def drawn(result):
    return {
        f"{arc.from_}>{arc.to}" if arc.directed else "-".join(sorted((arc.from_, arc.to)))
        for arc in result.arcs
    }


TRUTH = {"a-b", "b>c", "d>c", "c>e"}


@pytest.mark.parametrize("kind", ["discrete", "continuous", "mixed"])
@pytest.mark.parametrize("method", ["tabu", "k2", "sparse-candidate", "mmhc", "pc-stable"])
def test_the_whole_network_is_found(kind, method):
    tier = ["a,b,d,f", "c", "e"] if method == "k2" else None
    result = bedside.discover(chain_and_collider(kind), method=method, tier=tier)
    assert (drawn(result), result.treatment.kind) == (TRUTH, kind)


@pytest.mark.parametrize("kind", ["discrete", "continuous"])
@pytest.mark.parametrize("method", ["tabu", "hiton", "mmpc", "iamb"])
def test_the_blanket_holds_the_spouse_despite_gaps(kind, method):
    gaps = np.random.default_rng(1).random((6, 3000)) < 0.1
    frame = chain_and_collider(kind).select(
        pl.when(pl.Series(~own)).then(name) for name, own in zip("abcdef", gaps, strict=True)
    )
    result = bedside.discover(frame, target="b", method=method)
    assert (set(result.parents_children), set(result.markov_blanket)) == ({*"ac"}, {*"acd"})
    assert result.treatment.missing_cells == gaps.sum() and "missing" in result.to_html()


@pytest.mark.parametrize("method", ["tabu", "mmhc", "pc-stable"])
def test_prior_knowledge_is_obeyed(method):
    frame = chain_and_collider("discrete")
    arcs = drawn(bedside.discover(frame, method=method, require="f->a", forbid="c->e,e->c"))
    assert "f>a" in arcs and not arcs & {"c>e", "e>c", "c-e"}
    assert "a>b" in drawn(bedside.discover(frame, method=method, tier=["a", "b"]))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"require": "a->b,b->a"}, "cycle"),
        ({"require": "a->b", "tier": ["b", "a"]}, "goes against --tier"),
        ({"method": "hiton"}, "--target"),
        ({"score": "bdeu"}, "needs discrete columns"),
        ({"forbid": "a->z"}, 'no column "z"'),
    ],
)
def test_bad_options_are_named(options, message):
    with pytest.raises(InputError, match=message):
        bedside.discover(chain_and_collider("continuous", 100), **options)


def test_a_learnt_network_goes_into_query_and_guards_interventions(run, tmp_path):
    frame = chain_and_collider("discrete").rename({"e": "<b>e, late"})
    frame.write_csv("in.csv")
    assert run("discover", "in.csv", "--bootstrap", 20, "--out", "out").status == 0
    results = json.loads((tmp_path / "out" / "results.json").read_text())
    assert [arc["confidence"] for arc in results["arcs"]] == [1] * 4
    assert {"from", "to", "directed"} < set(results["arcs"][0]) and results["order_relations"]
    page = (tmp_path / "out" / "report.html").read_text("utf-8")
    assert "<b>e" not in page and "cause" in page
    seen = bedside.query("out/network.bif", given="a=yes").marginals["b"]["yes"]
    assert seen == pytest.approx((frame.filter(a="yes")["b"] == "yes").mean(), abs=1e-3)
    assert run("query", "out/network.bif", "--do", "c=yes", "--target", "a").status == 0
    refused = run("query", "out/network.bif", "--do", "a=yes", "--target", "b")
    assert refused.status == 2 and "direction" in refused.err


def test_a_blanket_among_thousands_of_columns():
    values = np.random.default_rng(0).normal(size=(300, 3000))
    values[:, 0] += values[:, 5] + values[:, 9]
    result = bedside.discover(pl.DataFrame(values, [f"g{n}" for n in range(3000)]), target="g0")
    assert (result.method, set(result.markov_blanket)) == ("hiton", {"g5", "g9"})


def test_fit_can_select_the_blanket():
    options = {"model": "tan", "select": "markov-blanket", "folds": 2}
    result = bedside.fit(chain_and_collider("discrete"), outcome="b", **options)
    assert set(result.selection.kept) == {*"acd"}
    assert not result.performance.slope.excludes(1)


def test_a_childs_many_children_do_not_let_in_the_copies_of_a_spouse():
    columns = np.random.default_rng(0).normal(size=(63, 2000))
    columns[2] += 0.6 * columns[0] + 0.6 * columns[1]
    columns[3:33] += 2 * columns[2]
    columns[33:] += columns[1]
    frame = pl.DataFrame(columns.T, ["target", "spouse", "child", *(f"x{n}" for n in range(60))])
    result = bedside.discover(frame, target="target", method="hiton", alpha=0.001)
    assert set(result.markov_blanket) == {"child", "spouse"}


def unrelated(seed, missing=0.0):
    rng = np.random.default_rng(seed)
    codes = np.where(rng.random((400, 8)) < missing, np.nan, rng.integers(3, size=(400, 8)))
    return pl.DataFrame(codes, [*"abcdefgh"]).fill_nan(None)


def test_the_bootstrap_has_no_confidence_in_noise():
    result = bedside.discover(unrelated(0), target="a", bootstrap=30)
    assert max(candidate.confidence for candidate in result.candidates) < 0.3


def test_filled_gaps_make_no_arcs_of_their_own():
    assert sum(len(bedside.discover(unrelated(seed, 0.5)).arcs) for seed in range(4)) <= 2


def test_an_option_that_the_method_has_no_use_for_is_named():
    frame = chain_and_collider("discrete", 300)
    assert bedside.discover(frame, alpha=0.05, restarts=1).warnings == (
        "--method tabu searches without --alpha.",
    )
    said = bedside.discover(frame, method="pc-stable", alpha=0.05, max_parents=1).warnings
    assert said == ("--method pc-stable searches without --max-parents.",)
