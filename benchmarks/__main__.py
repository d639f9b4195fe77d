"""Run every benchmark, or those named, on one thread, and print the ratios."""

from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

import click

from benchmarks.common import run_topic
from casewise.cli.console import show_note, show_table

TOPICS = sorted(path.stem for path in Path(__file__).parent.glob("[!_]*.py") if path.stem != "common")


@click.command()
@click.argument("topics", nargs=-1, type=click.Choice(TOPICS))
@click.option("--quick", is_flag=True, help="Small sizes, to see that everything runs. Ratios mean little.")
def main(topics: tuple[str, ...], quick: bool) -> None:
    rows = []
    for topic in topics or TOPICS:
        show_note(f"{topic} ...")
        # In a process of its own, or one topic's peak memory would stay on record for the next.
        with ProcessPoolExecutor(1, get_context("spawn")) as pool:
            comparisons = pool.submit(run_topic, topic, quick).result()
        for c in comparisons:
            verdict = (
                "" if c.target is None else f"{c.target:.3g}: {'met' if c.ratio >= c.target else 'missed'}"
            )
            rows.append(
                (
                    c.task,
                    f"{c.ours:.3g} {c.unit}",
                    c.peer,
                    f"{c.theirs:.3g} {c.unit}",
                    f"{c.ratio:.3g}",
                    verdict,
                )
            )
    show_table(("Task", "casewise", "Peer", "Peer's", "Ratio", "Target"), rows)


if __name__ == "__main__":
    main()
