"""Ask and tell."""

import signal

import numpy as np
import pytest

from prefopt import InputError
from prefopt.elicitation import Session, SimulatedRespondent
from prefopt.elicitation.consistent.guided import Guided

REWARD = [[[0, 0.5, 2]], [[1, 0, 0.2]]]
METHODS = ["planned", "anytime", "sere", "guided", "stagewise", "offline"]


def start(method, **options):
    accuracy = {"epsilon": 0.5, "delta": 0.1} if method in METHODS[:3] else {}
    return Session(states=1, actions=3, horizon=2, method=method, **accuracy, **options)


def answer(respondent, method, question):
    if method in METHODS[:3]:
        wins = respondent.sample(question.first, question.second, question.times)
        return {"wins": wins, "losses": question.times - wins}
    return {("ties", "wins", "losses")[respondent.compare(question.first, question.second)]: 1}


@pytest.mark.parametrize("method", METHODS)
def test_late_split_and_corrected_answers_give_the_oracle_result(method):
    respondent, session = SimulatedRespondent(REWARD), start(method)
    while questions := session.ask():
        answers = [answer(respondent, method, question) for question in questions]
        for question, counts in zip(questions[:0:-1], answers[:0:-1], strict=True):
            for outcome in filter(counts.get, counts):
                session.tell(question, **{outcome: counts[outcome]})
        # A slip completes the round, so the next one is chosen from a wrong answer.
        session.tell(questions[0], losses=questions[0].times)
        session.ask()
        session.undo()
        assert session.ask() == questions[:1]
        session.tell(questions[0].number, **answers[0])
        if session.queries > 150:
            break
    oracle = "sample" if method in METHODS[:3] else "compare"
    result = session.run(getattr(respondent, oracle))
    expected = start(method).run(getattr(SimulatedRespondent(REWARD), oracle))
    assert result.queries == expected.queries and (result.reward == expected.reward).all()


@pytest.mark.parametrize("method", METHODS[:3])
def test_few_rounds_saves_round_trips(method):
    trips = {}
    for few in (False, True):
        respondent, session, trips[few] = SimulatedRespondent(REWARD), start(method), 0
        while questions := session.ask(few_rounds=few):
            trips[few] += 1
            for question in questions:
                session.tell(question, **answer(respondent, method, question))
        assert session.result().certified
    assert trips[True] < 0.7 * trips[False]


def test_a_session_under_way_has_not_stopped():
    session = start("planned")
    session.tell(session.ask()[0], wins=1)
    result = session.result()
    assert (result.stopped, result.queries, result.certified) == (None, 1, False) and np.ptp(result.reward) > 0


def test_refused_answers_change_nothing():
    session = start("sere", budget=20)
    questions = session.ask()
    for arguments, words in [
        ({"ties": 1}, "no ties"),
        ({"wins": 17}, "takes only 16"),
        ({"wins": -1}, "wins"),
        ({}, "No answer"),
    ]:
        with pytest.raises(InputError, match=words):
            session.tell(questions[0], **arguments)
    with pytest.raises(InputError, match="not open"):
        session.tell(999, wins=1)
    with pytest.raises(InputError, match="no answer to undo"):
        session.undo()
    assert session.ask() == questions
    session.tell(questions[0], wins=16)
    with pytest.raises(InputError, match="room for 4"):
        session.tell(questions[1], wins=5)


def test_a_withdrawn_question_cannot_be_answered():
    session = start("guided")
    session.tell(session.ask()[0], wins=1)
    [withdrawn] = session.ask()
    session.undo()
    session.tell(session.ask()[0], losses=1)
    assert session.ask()[0].number != withdrawn.number
    with pytest.raises(InputError, match="not open"):
        session.tell(withdrawn, wins=1)


def test_ctrl_c_while_an_answer_is_absorbed_needs_no_replay(monkeypatch):
    absorb, rounds = Guided.absorb, []

    def interrupted(self, asked, counts):
        rounds.append(asked)
        if len(rounds) == 3:
            signal.raise_signal(signal.SIGINT)
        absorb(self, asked, counts)

    monkeypatch.setattr(Guided, "absorb", interrupted)
    session, compare = start("guided"), SimulatedRespondent(REWARD).compare
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        result = session.run(compare)
    finally:
        signal.signal(signal.SIGINT, before)
    assert (result.stopped, result.queries, len(rounds)) == ("interrupted", 3, 3)
    assert session.run(compare).queries == start("guided").run(compare).queries


def test_a_failing_oracle_loses_no_answer():
    session, replies = start("planned"), iter([0, 0, 0, "no idea"])
    asked = session.ask()
    with pytest.raises(InputError, match="no idea"):
        session.run(lambda first, second, times: next(replies))
    assert session.ask() == asked[3:]
