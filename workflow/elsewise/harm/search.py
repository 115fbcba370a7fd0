"""Search for the interventions that the modified Halpern-Pearl definition of a cause asks about."""

from collections.abc import Collection, Iterable, Sequence

from elsewise.harm.sat import Formula
from elsewise.harm.structure import States, Structure


class Reach:
    """The part of a model through which some candidate causes can change some targets."""

    def __init__(
        self, structure: Structure, candidates: Sequence[int], targets: Iterable[int], chosen: Collection[int]
    ) -> None:
        """`chosen` variables were set from outside, so that they have no equation to follow."""
        self.structure, self.candidates, self.chosen = structure, candidates, chosen
        circuit, targets = structure.circuit, list(targets)
        relevant = circuit.ancestors([*targets, *candidates], cut=chosen)
        inside = circuit.descendants(candidates, relevant, cut=chosen)
        self.inside = sorted(inside)
        read = {each for node in inside if node not in chosen for each in circuit.gates[node].inputs}
        self.boundary = sorted(read.union(targets) - inside)
        """All that the inside sees of the context."""
        others = inside.difference(candidates)
        self.mediators = [node for node in self.inside if node in others and node in structure.names]


class Search:
    """Worlds in which candidates may be changed, and each other variable follows its equation or is frozen.

    The context enters by assumptions, so one solver, with all that it has learnt, serves every context.
    """

    def __init__(self, reach: Reach) -> None:
        self.reach = reach
        self.formula = formula = Formula(reach.structure.circuit)
        self.unchanged = {node: formula.fresh() for node in reach.candidates}
        self._follows = {node: formula.fresh() for node in [*reach.candidates, *reach.mediators]}
        self._actual = {node: formula.literals(node) for node in reach.boundary}
        self._context: list[int] = []
        for node in reach.inside:
            if node not in self._follows:
                formula.define(node)
                continue
            if node in reach.chosen:
                formula.require([-self._follows[node]])
            else:
                formula.define(node, when=self._follows[node])
            excuses = [self._follows[node], *([-self.unchanged[node]] if node in self.unchanged else [])]
            self._actual[node] = [formula.fresh() for _ in formula.literals(node)]
            for actual, literal in zip(self._actual[node], formula.literals(node), strict=True):
                formula.require([*excuses, -actual, literal])
        self._only_part = formula.fresh()
        formula.require([-self._only_part, *self.unchanged.values()])

    def enter(self, actual: States) -> None:
        self._context = [literals[actual[node]] for node, literals in self._actual.items()]

    def settle(self, actual: States, goal: States) -> None:
        """Fix the context and the goal for good. The solver needn't then assume them again after each dead end."""
        self.enter(actual)
        for literal in [*self._context, *self.having(goal)]:
            self.formula.require([literal])
        self._context = []

    def having(self, states: States) -> list[int]:
        return [self.formula.literals(node)[state] for node, state in states.items()]

    def found(self, nodes: Iterable[int]) -> States:
        return {node: self.formula.state(node) for node in nodes}

    def can_reach(self, goal: Sequence[int]) -> bool:
        """AC2."""
        return self.formula.solve([*self._context, *goal])

    def part_can_reach(self, goal: Sequence[int], contrast: States | None = None) -> bool:
        """The opposite of AC3: a proper subset of the candidates is enough, set to its share of any contrast given."""
        if len(self.unchanged) == 1:
            return False
        question = self.formula.fresh()
        for node, state in (contrast or {}).items():
            self.formula.require([-question, self.unchanged[node], self.formula.literals(node)[state]])
        answer = self.can_reach([*goal, question, self._only_part])
        self.formula.require([-question])
        return answer

    def fewest_frozen(self, goal: Sequence[int]) -> list[int]:
        """Variables to freeze for a reachable goal, none of which can be spared."""
        follows = {node: self._follows[node] for node in self.reach.mediators}
        if self.can_reach([*goal, *follows.values()]):
            return []
        return self.fewest_exceptions(follows, goal) or []

    def fewest_exceptions(self, wishes: dict[int, int], goal: Sequence[int]) -> list[int] | None:
        """A minimal set of nodes whose literal in `wishes` must fail to reach the goal; None if it is unreachable."""
        self.formula.prefer(wishes.values())
        if not self.can_reach(goal):
            return None
        failed = {node for node, wish in wishes.items() if not self.formula.holds(wish)}
        for spared in sorted(failed):
            if spared in failed:
                granted = [wish for node, wish in wishes.items() if node == spared or node not in failed]
                if self.can_reach([*goal, *granted]):
                    failed = {node for node in failed if not self.formula.holds(wishes[node])}
        return sorted(failed)
