"""An open question: the seats' answers, and their order after round 2."""

import random

from council.core.artifact import Artifact
from council.core.choices import letters
from council.core.replies import Cross, Review
from council.core.result import Answer
from council.core.rounds import Round


def open_answers(artifact: Artifact, blind: Round[Review]) -> dict[str, str]:
    """By seat. Empty unless most of the seats took the question to be open, by answering it."""
    if artifact.kind != "question" or artifact.options:
        return {}
    answers = {said.seat: (said.reply.answer or "").strip() for said in blind.complete}
    given = {seat: answer for seat, answer in answers.items() if answer}
    return given if len(given) * 2 > len(answers) else {}


def lettered(answers: dict[str, str], reader: str, run_id: str) -> dict[str, str]:
    """The seat behind each letter that `reader` is shown. Each reader has its own order."""
    others = [seat for seat in answers if seat != reader]
    shuffled = random.Random(f"{run_id} {reader}").sample(others, len(others))
    return dict(zip(letters(shuffled), shuffled, strict=True))


def ranked(answers: dict[str, str], cross: Round[Cross] | None, run_id: str) -> list[Answer]:
    """By the mean place that the other seats gave. What a ranking leaves out comes last in it."""
    places: dict[str, list[float]] = {seat: [] for seat in answers}
    for said in cross.statements if cross else ():
        seats = lettered(answers, said.seat, run_id)
        named = (letter.upper().removeprefix("ANSWER").strip() for letter in said.reply.ranking)
        order = list(dict.fromkeys(seats[letter] for letter in named if letter in seats))
        for seat in seats.values() if order else ():
            places[seat].append((order.index(seat) if seat in order else len(order)) / len(seats))

    def mean_place(seat: str) -> float:
        return sum(places[seat]) / len(places[seat]) if places[seat] else 0.5

    return [
        Answer(seat=seat, answer=answers[seat], rank=rank)
        for rank, seat in enumerate(sorted(answers, key=mean_place), 1)
    ]
