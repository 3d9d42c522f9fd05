"""The engine's speed beside Operon's, in one run: `python scripts/speed.py`, on an idle machine."""

import os

os.environ["OMP_NUM_THREADS"] = os.environ["OPENBLAS_NUM_THREADS"] = "1"

import argparse
import time
from unittest import mock

import numpy as np
import pyoperon

from udsr_cli.benchmark.operon import Operon
from udsr_cli.benchmark.solvers import Question
from udsr_cli.expression import operators as op
from udsr_cli.expression.formula import Formula
from udsr_cli.expression.grammar import make_grammar
from udsr_cli.expression.grammar_settings import GrammarSettings
from udsr_cli.expression.interpreter import aligned, evaluate_batch, to_arrays
from udsr_cli.expression.limits import Limits
from udsr_cli.expression.sampling import sample_trees
from udsr_cli.fitting.budget import Budget
from udsr_cli.fitting.problem import make_problem
from udsr_cli.proposers.dsr_gp import finetune
from udsr_cli.proposers.dsr_gp.scoring import Scorer
from udsr_cli.proposers.dsr_gp.settings import DsrSettings
from udsr_cli.proposers.settings import SearchSettings
from udsr_cli.proposers.warm_up import prepare_kernels
from udsr_cli.selection.curve_front import CurveFront

OPERATORS = (op.ADD, op.SUB, op.MUL, op.DIV, op.SQUARE, op.SQRT, op.EXP, op.LOG, op.SIN, op.COS)
INPUTS = 4


def in_float32(tree, X):
    def operate(token, a, b=None):
        value = op.OPERATORS[token].value(a, b)
        return np.where(np.abs(value) < 1e30, value, np.float32("nan"))

    with np.errstate(all="ignore"):
        return tree.fold(lambda index: X[:, index].astype(np.float32), np.float32, operate)


def random_trees(count, X, rng):
    """Trees of 10 to 30 nodes, which NumPy too gets right in Operon's float32."""
    settings = GrammarSettings(min_length=10, max_length=30, soft_length_mean=20)
    grammar = make_grammar(settings, Limits(frozenset(OPERATORS)), INPUTS, (op.CONST,))
    trees = []
    while len(trees) < count:
        for row, length in zip(*sample_trees(grammar, count, rng), strict=True):
            tokens = tuple(row[:length].tolist())
            tree = Formula(tokens, tuple(rng.integers(4, 24, tokens.count(op.CONST)) / 8))
            if tokens and np.allclose(in_float32(tree, X), tree.evaluate(X), rtol=1e-4, atol=1e-5):
                trees.append(tree)
    return trees[:count]


def operon_tree(formula, hashes):
    def leaf(value, *kind):
        node = pyoperon.Node(*kind)
        node.Value = value
        return [node]

    def operator(token, *arguments):
        node = pyoperon.Node(getattr(pyoperon.NodeType, op.token_name(token).capitalize()))
        return [below for argument in reversed(arguments) for below in argument] + [node]

    nodes = formula.fold(
        lambda index: leaf(1.0, pyoperon.NodeType.Variable, hashes[index]),
        lambda value: leaf(value, pyoperon.NodeType.Constant),
        operator,
    )
    return pyoperon.Tree(nodes).UpdateNodes()


def cpu_time(function):
    started = time.process_time()
    function()
    return time.process_time() - started


def best_times(*functions, repeats=15):
    """They take turns, so that a busy spell slows them all."""
    return np.min([[cpu_time(function) for function in functions] for _ in range(repeats)], axis=0)


def compare_evaluation(rng, count=3000, rows=1024):
    # Dataset does not copy this array, so it must outlive it.
    backing = np.asfortranarray(rng.uniform(0.5, 3, (rows, INPUTS)), dtype=np.float32)
    dataset, X = pyoperon.Dataset(backing), backing.astype(np.float64)
    hashes = [variable.Hash for variable in sorted(dataset.Variables, key=lambda v: v.Index)]
    trees = random_trees(count, X, rng)
    arrays, columns = to_arrays(trees), np.ascontiguousarray(X.T)
    peers, span = [operon_tree(tree, hashes) for tree in trees], pyoperon.Range(0, rows)
    ours, theirs = aligned(count, rows, dtype=np.float32), aligned(count * rows, dtype=np.float32)
    reported = aligned(count, rows)
    single, double, their_time = best_times(
        lambda: evaluate_batch(*arrays, columns, ours),
        lambda: evaluate_batch(*arrays, columns, reported),
        lambda: pyoperon.EvaluateTrees(peers, dataset, span, theirs, 1),
    )

    agree = np.isclose(theirs.reshape(ours.shape), ours, rtol=1e-3, atol=1e-5).mean()
    if agree < 0.999:
        raise SystemExit(f"The two sides agree on only {agree:.1%} of the values.")
    work = arrays[2].sum() * rows / 1e9
    print(f"Evaluation of {count} trees on {rows} rows, in billions of node-rows a second")
    print(f"  Operon, single             {work / their_time:6.2f}  {agree:.2%} of the values agree")
    print(f"  udsr, single, as screened  {work / single:6.2f}  {their_time / single:.1f}× Operon")
    print(f"  udsr, double, as reported  {work / double:6.2f}  {their_time / double:.1f}× Operon")


def search_rate(X, y, settings, evaluations):
    """Distinct trees a second. Repeats of a tree count once, even where they are fitted again."""
    everything = np.arange(len(y)), np.arange(0)
    front = CurveFront(make_problem(X, y, everything), Limits(frozenset(OPERATORS)))
    search = finetune.Finetune(front, settings, np.random.default_rng(0))
    keys, screen = [], Scorer.screen

    def counting(scorer, trees, start, stop, seed):
        screen(scorer, trees, start, stop, seed)
        keys.append(trees.keys[start:stop].copy())

    with mock.patch.object(Scorer, "screen", counting):
        seconds = cpu_time(lambda: search.run(Budget(evaluations=evaluations)))
    return len(np.unique(np.concatenate(keys))) / seconds


def compare_search(rng, seconds, rows=1000):
    X = rng.uniform(0.5, 3, (rows, INPUTS))
    y = X[:, 0] * np.sin(1.7 * X[:, 1]) + np.exp(-X[:, 2] * X[:, 3]) + rng.normal(0, 0.05, rows)
    started = time.process_time()
    stage = Operon(0, seconds, None).solve(Question(X, y)).stages["operon"]
    theirs = stage["evaluations"] / (time.process_time() - started)
    default, unscreened = SearchSettings(), SearchSettings(dsr=DsrSettings(rows=rows))
    search_rate(X, y, default, 1000)  # loads the kernels
    one = search_rate(X, y, default, 400_000 * seconds)
    every = search_rate(X, y, unscreened, 60_000 * seconds)
    print(f"Whole search on {rows} rows with constants fitted, in distinct candidates a second")
    print(f"  Operon, all taken as distinct  {theirs:9,.0f}")
    print(f"  udsr, fitting on all rows      {every:9,.0f}  {every / theirs:.1f}× Operon")
    print(f"  udsr, screening as by default  {one:9,.0f}  {one / theirs:.1f}× Operon")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=int, default=10, help="about how long each search runs")
    seconds = parser.parse_args().seconds
    prepare_kernels("search", print)
    compare_evaluation(np.random.default_rng(0))
    compare_search(np.random.default_rng(0), seconds)
