"""One decision tree, and a random forest."""

import numpy as np
from sklearn.ensemble import RandomForestClassifier
from sklearn.tree import DecisionTreeClassifier

from bedside.arrays import Floats, Integers
from bedside.fitted.encoding import NUMBER, WAS_MISSING, Encoding
from bedside.fitted.formula import Chain, Formula, Matrix, chain
from bedside.fitted.trees import Trees
from bedside.learners.base import refuse_too_many_cells
from bedside.learners.export import voting_trees
from bedside.learners.findings import TreeNode
from bedside.learners.tuned import Settings, Tuned

_MOST_ROWS_OF_A_TREE = 5_000


class Tree(Tuned):
    """A CART tree of 2 to 16 leaves, small enough to draw, with calibrated risks."""

    _scale_shifts = False
    _takes_weights = True

    def __init__(self, random_state: int = 0) -> None:
        self.random_state = random_state

    def check_size(self, rows: int, terms: int) -> None:
        refuse_too_many_cells(rows, terms)

    def nodes(self, encoding: Encoding) -> tuple[TreeNode, ...]:
        """The tree in the words of the table's columns."""
        tree, *curve = chain(self.formula_).steps
        assert isinstance(tree, Trees)
        names = encoding.term_names()
        risks = Chain(tuple(curve))(tree.value).tolist()
        nodes = []
        for node, term in enumerate(tree.term.tolist()):
            question, yes, no = None, None, None
            if term >= 0:
                yes, no = int(tree.left[node]), int(tree.right[node])
                level = encoding.level[term] if term < encoding.level.size else NUMBER
                question = f"{names[term]} ≤ {tree.threshold[node]:.6g}"
                if level != NUMBER:
                    question, yes, no = names[term], no, yes
                    if level != WAS_MISSING and encoding.fill[term] > tree.threshold[node] < 0.499:
                        question += " or missing"
            nodes.append(TreeNode(question, yes, no, int(self.rows_[node]), tuple(risks[node])))
        return tuple(nodes)

    def _candidates(self, X: Matrix) -> list[Settings]:
        return [{"most leaves": leaves} for leaves in (2, 3, 4, 6, 8, 12, 16)]

    def _scorer(
        self, X: Matrix, y: Integers, settings: Settings, weights: Floats | None
    ) -> Formula:
        model = DecisionTreeClassifier(
            criterion="log_loss",
            max_leaf_nodes=settings["most leaves"],
            min_samples_leaf=max(min(5, len(y) // 4), len(y) // 100, 1),
            random_state=self.random_state,
        ).fit(X, y, weights)
        self.rows_ = model.tree_.n_node_samples
        return voting_trees([model])


class Forest(Tuned):
    """A random forest with its leaves' size tuned, and calibrated risks.

    Each tree grows on a bootstrap sample of at most 5,000 rows.
    """

    _scale_shifts = False
    _takes_weights = True

    def __init__(self, trees: int = 100, random_state: int = 0) -> None:
        self.trees = trees
        self.random_state = random_state

    def check_size(self, rows: int, terms: int) -> None:
        refuse_too_many_cells(rows, terms)

    def _candidates(self, X: Matrix) -> list[Settings]:
        return [{"fewest rows in a leaf": rows} for rows in (3, 12) if rows == 3 or len(X) > 100]

    def _scorer(
        self, X: Matrix, y: Integers, settings: Settings, weights: Floats | None
    ) -> Formula:
        model = RandomForestClassifier(
            self.trees,
            min_samples_leaf=settings["fewest rows in a leaf"],
            max_samples=min(len(y), _MOST_ROWS_OF_A_TREE),
            random_state=self.random_state,
        )
        return voting_trees(model.fit(X.astype(np.float32), y, weights).estimators_)
