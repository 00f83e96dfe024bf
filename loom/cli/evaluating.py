"""`loom eval`."""

from pathlib import Path

from loom.cli.call import Call
from loom.cli.progress import progress_bar
from loom.core.result import bold, dim
from loom.core.wording import plural
from loom.index import diagnostics
from loom.index.index import Index
from loom.vault.names import one_line

WORST_SHOWN = 5


def eval(call: Call) -> None:
    call.add("file", metavar="QUESTIONS.jsonl", help=f"on each line: {diagnostics.ROW}")
    questions = diagnostics.read_questions(Path(call.parse().file).expanduser())
    with progress_bar("Indexing") as progress:
        index = Index(call.vault, progress=progress)
    with index, progress_bar("Asking") as progress:
        results = diagnostics.evaluate(index, questions, progress)
    if index.notice:
        call.warn(index.notice)
    scores = diagnostics.averages(results)
    worst = sorted((result for result in results if result.missed), key=lambda result: result.ndcg)[:WORST_SHOWN]
    lines = [
        plural(len(results), "question"),
        *(f"{bold(name.ljust(11))}{value:.3f}" for name, value in scores.items()),
    ]
    lines += [f"{one_line(result.question)} {dim('misses ' + ', '.join(result.missed))}" for result in worst]
    misses = [{"question": result.question, "missed": result.missed} for result in results if result.missed]
    call.report({"questions": len(results), **scores, "misses": misses}, "\n".join(lines))
