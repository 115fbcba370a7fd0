"""The adaptive method's search for the cheapest set of states that keeps the return.

A fixed mutation rate measures a state's worth when nearly all others are kept, and a pruned policy keeps nearly none.
So each round keeps a state with the chance that it is worth its price, and the price holds the mutants at the frontier.
"""

import numpy as np
from scipy.special import expit

from elsewise.ranking.beliefs import Beliefs
from elsewise.ranking.credit import Critic, Disputes, disputes
from elsewise.ranking.effects import Effects
from elsewise.ranking.traces import StepLog, Traces
from elsewise.rollout.engine import Engine
from elsewise.rollout.evaluation import play_pruned
from elsewise.rollout.gates import ConstantGate, KeyIndex, RandomGate
from elsewise.rollout.randomness import Purpose, salts

_TWIN_SHARE = 0.25  # of the credit; the critic gives the rest
_FIRST_LOGIT = 2.0
_NEW_CHANCE = 0.5
_FAILING = 0.85
# These two go from the first value to the second. Growing a small set finds fewer states than thinning a large one.
_PERFORMANCE = (0.7, 0.97)
_FLIPS = (2.0, 0.7)


class Search:
    def __init__(self, engine: Engine, per_step: bool, seeds: np.ndarray) -> None:
        """Start from where the policy most often overrules the default. The default plays half of `seeds` again."""
        assert engine.max_steps is not None
        self._engine, self._critic, self._temperature = engine, Critic(engine.max_steps), 1.0
        self.beliefs = beliefs = Beliefs(per_step)
        self.effects = Effects(beliefs.states)
        self._full = self.watch_policy(seeds).mean()
        default = engine.play(seeds[: len(seeds) // 2], ConstantGate(False)).returns
        self._gain = max(self._full - default.mean(), default.std() / np.sqrt(len(default))) or 1.0
        logit = np.log((beliefs.rate + 0.5 / len(seeds)) / beliefs.cost)
        middle = np.median(logit[beliefs.rate > 0]) if beliefs.rate.any() else 0
        self._chance = expit(logit - middle + _FIRST_LOGIT)

    def watch_policy(self, seeds: np.ndarray) -> np.ndarray:
        """Play the original policy, and note its disputes per cost as `own_disputes`. Gives its returns."""
        played = self._engine.play(seeds, ConstantGate(True), StepLog)
        traces = Traces(played.records, played.steps)
        state = self.beliefs.number(traces.steps.key)
        found, always = disputes(traces, state, traces.steps.reward), np.ones(len(self.beliefs.score))
        self.beliefs.count(traces, state, found, always)
        self.own_disputes = np.bincount(found.state, minlength=len(always)) / len(seeds) / self.beliefs.cost
        return played.returns

    def play(self, pairs: np.ndarray, progress: float) -> None:
        """One round. Twins start from the first seed of their pair, and each draws its mutations from its own."""
        beliefs = self.beliefs
        keep = np.append(self._chance, _NEW_CHANCE)
        gate = RandomGate(salts(pairs.ravel(), Purpose.MUTATION), keep, KeyIndex(beliefs.states.keys))
        played = self._engine.play(np.repeat(pairs[:, 0], 2), gate, StepLog, together=2)
        spent = self._chance @ beliefs.cost

        traces, twins = Traces(played.records, played.steps), played.returns.reshape(-1, 2)
        state, leads = beliefs.number(traces.steps.key), (twins - twins[:, ::-1]).ravel()
        chance = beliefs.states.grown(self._chance, _NEW_CHANCE)
        found = disputes(traces, state, self._critic.advantages(traces))
        credit = (1 - _TWIN_SHARE) * found.credit + _TWIN_SHARE * leads[found.episode] / 2
        beliefs.count(traces, state, found, chance)
        beliefs.learn(found._replace(credit=credit / self._gain), chance)
        self.effects.add(found, chance, leads)
        self._steer(found, chance, played.returns, spent, progress)

    def has_failed(self, seeds: np.ndarray) -> bool:
        """Whether the best states clearly lose the return, both as many as it keeps and as the policy disputes."""
        order = self.beliefs.states.keys[np.argsort(-self.beliefs.score, kind="stable")]
        sizes = np.array([np.count_nonzero(self._chance > 0.5), np.count_nonzero(self.own_disputes)])
        performance = self._performance(play_pruned(self._engine, [order], np.zeros(2, int), sizes, seeds).returns)
        return bool(np.max(performance.mean(axis=1) + performance.std(axis=1) / np.sqrt(len(seeds))) < _FAILING)

    def _steer(self, found: Disputes, chance: np.ndarray, returns: np.ndarray, spent: float, progress: float) -> None:
        """Spend more if the likeliest set falls short of the goal, and hold an episode to a few flips from that set."""
        beliefs = self.beliefs
        flips = (chance > 0.5)[found.state].astype(float) - found.kept
        lost_by_flips = flips @ beliefs.worth()[0][found.state] / len(returns)
        shortfall = np.interp(progress, (0, 1), _PERFORMANCE) - self._performance(returns).mean() - lost_by_flips
        most = 0.9 * beliefs.cost[beliefs.rate > 0].sum()
        allowance = min(spent * np.exp(np.clip(shortfall, -0.3, 0.3)), most)

        expected_flips = np.minimum(chance, 1 - chance)[found.state].sum() / len(returns)
        too_few = np.interp(progress, (0, 1), _FLIPS) / (expected_flips + 1e-9)
        self._temperature = float(np.clip(self._temperature * too_few**0.3, 0.5, 1.5))
        self._chance = beliefs.chances(allowance, self._temperature)

    def _performance(self, returns: np.ndarray) -> np.ndarray:
        return 1 + (returns - self._full) / self._gain
