"""The paper's search in alogos. Run by benchmarks/evolution.py, in an environment without casewise.

Takes a JSON file of probabilities and outcomes, and a number of generations. Prints what it measured.
"""

import json
import operator
import random
import sys
import time
from pathlib import Path

import alogos

OPERATORS = {">=": operator.ge, "<": operator.lt}
CONSTANTS = ("0.25", "0.5", "0.75")


def bits(flags):
    return sum(1 << case for case, flag in enumerate(flags) if flag)


def alternatives(words):
    return " | ".join(f'"{word} "' for word in words)


def main(path, generations):
    task = json.loads(Path(path).read_text(encoding="utf-8"))
    outcomes = task["outcomes"]
    # The peer gets the same help as our search: every test is worked out once, as a set of bits.
    passing = {
        (name, sign, constant): bits(compare(value, float(constant)) for value in values)
        for name, values in task["probabilities"].items()
        for sign, compare in OPERATORS.items()
        for constant in CONSTANTS
    }
    classes = {f"class{label}": bits(outcome == label for outcome in outcomes) for label in set(outcomes)}

    def reward(words, reach):
        word = next(words)
        if word == "noclass":
            return -0.25 * reach.bit_count()
        if word != "if":
            return 0.75 * (reach & classes[word]).bit_count()
        passed = passing[next(words), next(words), next(words)]
        return reward(words, reach & passed) + reward(words, reach & ~passed)

    grammar = alogos.Grammar(
        ebnf_text=f"""
        expr = "if " prob op const expr expr | class
        class = {alternatives([*classes, "noclass"])}
        prob = {alternatives(task["probabilities"])}
        op = {alternatives(OPERATORS)}
        const = {alternatives(CONSTANTS)}
        """
    )
    random.seed(0)
    search = alogos.EvolutionaryAlgorithm(
        grammar,
        lambda text: reward(iter(text.split()), (1 << len(outcomes)) - 1) / len(outcomes),
        "max",
        system="ge",
        population_size=1000,
        offspring_size=1000,
        genotype_length=200,
        max_wraps=2,
        parent_selection_operator="tournament",
        parent_selection_tournament_size=2,
        survivor_selection_tournament_size=2,
        mutation_int_replacement_probability=0.3 / 200,
    )
    search.step()  # the first population is not timed
    start = time.process_time()
    for _ in range(generations):
        best = search.step()
    spent = time.process_time() - start
    print(json.dumps({"seconds_each": spent / (1000 * generations), "fitness": best.fitness}))


if __name__ == "__main__":
    main(sys.argv[1], int(sys.argv[2]))
