"""Grammatical evolution's mapping and fitness, written plainly, and a rule's answer one case at a time."""

import operator
import re

import numpy as np


def mapped(productions, genome, wraps=2):
    """The text that a genome maps to, or None. The first production is the start."""
    sentence, used = [next(iter(productions))], 0
    while (at := next((at for at, word in enumerate(sentence) if word in productions), None)) is not None:
        alternatives = productions[sentence[at]]
        choice = 0
        if len(alternatives) > 1:
            if used == len(genome) * (wraps + 1):
                return None
            choice = genome[used % len(genome)] % len(alternatives)
            used += 1
        sentence[at : at + 1] = alternatives[choice]
    return " ".join(sentence)


def fitness(answers, outcomes, costs=None):
    weights = np.array([(costs or {}).get(outcome, 1) for outcome in outcomes])
    right = np.array([answer == outcome for answer, outcome in zip(answers, outcomes, strict=True)])
    return 0.75 * weights[right].sum() / weights.sum() - 0.25 * np.mean([a is None for a in answers])


def follow(text, probabilities):
    """Apply a printed rule of the paper's grammar to one case's {(member, class): probability}."""
    compare = {">=": operator.ge, ">": operator.gt, "<": operator.lt, "<=": operator.le}
    words = iter(re.findall(r"[^\s(),]+", text))

    def answer():
        word = next(words)
        if word != "if":
            return None if word == "noclass" else word
        _, member, label, sign, constant, _ = (next(words) for _ in range(6))
        then, _, otherwise, _ = answer(), next(words), answer(), next(words)
        return then if compare[sign](round(probabilities[member, label], 9), float(constant)) else otherwise

    return answer()
