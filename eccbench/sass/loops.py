"""Finds a kernel's loops, and one way into each and around it."""

from bisect import bisect
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

from eccbench.sass.instructions import WORD_BYTES, Instruction

# A path avoids a call if it can: compilers call the slow cases of division and the like.
_CALL_WEIGHT = -1_000_000
# Calls are followed while a path has fewer instructions than this, which also ends a recursion.
_MOST_INSTRUCTIONS, _MOST_DEPTH = 1_000_000, 8


@dataclass(frozen=True)
class Loop:
    """The paths are places in the kernel's code, which include the functions that are called."""

    entry: list[int]
    trip: list[int]
    # Whether the trip passes through other loops, once each.
    has_inner_loops: bool
    # Whether there are other ways around the loop.
    has_branches: bool
    # Whether another way has a call that the trip leaves out.
    skips_calls: bool

    @property
    def address(self) -> int:
        return self.trip[0] * WORD_BYTES


class Graph:
    """The control flow of code whose first instruction has the address 0."""

    def __init__(self, code: Sequence[Instruction]) -> None:
        self._code = code
        # For each place: the start of its function, its forward edges, and the branches back to it.
        self._function: dict[int, int] = {}
        self._forward: dict[int, list[int]] = {}
        self._back: dict[int, list[int]] = {}
        self._finished: list[int] = []
        self._callees: dict[int, list[int]] = {}
        self._cases: dict[int, list[int]] = {}
        calls = (self._target(i) for i in code if i.name == "CALL")
        functions = [0, *sorted({target for target in calls if target is not None})]
        # A listing does not show where a switch or a call through a pointer goes. So code that
        # nothing else reaches is a case of the last switch before it, or else a function.
        switches = [place for place, i in enumerate(code) if i.name == "BRX"]
        for start in self._unreached(functions):
            if before := bisect(switches, start):
                self._cases.setdefault(switches[before - 1], []).append(start)
            functions.append(start)
        for start in functions:
            self._search(start)

    def _unreached(self, functions: Sequence[int]) -> list[int]:
        """The first place of each piece of code to which no way leads from the functions."""
        reached, starts = set[int](), []

        def reach(waiting: list[int | None]) -> None:
            while waiting:
                if (place := waiting.pop()) is not None and place not in reached:
                    reached.add(place)
                    waiting += [*self._successors(place), self._target(self._code[place])]

        reach([*functions])
        for start in range(len(self._code)):
            if start not in reached:
                starts.append(start)
                reach([start])
        return starts

    def _target(self, instruction: Instruction) -> int | None:
        target = instruction.target
        return (
            target // WORD_BYTES
            if target is not None and target < len(self._code) * WORD_BYTES
            else None
        )

    def _successors(self, place: int) -> list[int]:
        instruction = self._code[place]
        # A warp's lanes are taken to stay together.
        jumps = instruction.name == "BRA" and not instruction.on_divergence
        target = self._target(instruction) if jumps else None
        ends = instruction.name in ("BRA", "EXIT", "RET", "BRX") and not instruction.conditional
        following = [place + 1] * (not ends and place + 1 < len(self._code))
        return following + (self._cases.get(place, []) if target is None else [target])

    def _search(self, start: int) -> None:
        """A depth-first search, which tells the edges that close a loop from the others."""
        stack, on_stack = [(start, iter(self._successors(start)))], {start}
        if self._function.setdefault(start, start) != start:
            return
        while stack:
            place, successors = stack[-1]
            if (successor := next(successors, None)) is None:
                on_stack.remove(stack.pop()[0])
                self._finished.append(place)
            elif successor in on_stack:
                self._back.setdefault(successor, []).append(place)
            else:
                self._forward.setdefault(place, []).append(successor)
                if successor not in self._function:
                    self._function[successor] = start
                    on_stack.add(successor)
                    stack.append((successor, iter(self._successors(successor))))

    @cached_property
    def _rank(self) -> dict[int, int]:
        """Every forward edge leads to a lower rank."""
        return {place: rank for rank, place in enumerate(self._finished)}

    def _longest_path(self, start: int, ends: Sequence[int]) -> list[int]:
        """The longest way from `start` to one of `ends`, among those with the fewest calls."""
        best: dict[int, tuple[int, int]] = {start: (0, -1)}
        lowest = min(self._rank[end] for end in ends)
        for place in reversed(self._finished[lowest : self._rank[start] + 1]):
            if place in best:
                length = best[place][0] + (_CALL_WEIGHT if self._code[place].name == "CALL" else 1)
                for successor in self._forward.get(place, ()):
                    best[successor] = max(best.get(successor, (length, place)), (length, place))
        path = [max((end for end in ends if end in best), key=best.__getitem__, default=start)]
        while path[-1] != start:
            path.append(best[path[-1]][1])
        return path[::-1]

    def _with_calls(self, path: Sequence[int], depth: int = 0) -> list[int]:
        whole = []
        for place in path:
            whole.append(place)
            callee = self._target(self._code[place]) if self._code[place].name == "CALL" else None
            if callee is not None and depth < _MOST_DEPTH and len(whole) < _MOST_INSTRUCTIONS:
                if callee not in self._callees:
                    returns = [
                        p
                        for p, f in self._function.items()
                        if f == callee and self._code[p].name == "RET"
                    ]
                    self._callees[callee] = self._with_calls(
                        self._longest_path(callee, returns or [callee]), depth + 1
                    )
                whole += self._callees[callee]
        return whole

    def loops(self) -> Iterator[Loop]:
        for start, ends in sorted(self._back.items()):
            own, body = self._longest_path(start, ends), self._body(start, ends)
            trip = self._with_calls(own)
            entry = self._longest_path(self._function[start], [start])[:-1]
            inner = any(place in self._back for place in trip[1:])
            # Every way through a function that is called stays in the loop.
            inside = body | {*trip}
            branches = any(
                len({s for s in self._forward.get(p, ()) if s in inside or p not in body}) > 1
                for p in trip
            )
            skipped = any(self._code[place].name == "CALL" for place in body - {*own})
            yield Loop(entry, trip, inner, branches, skipped)

    def _body(self, start: int, ends: Sequence[int]) -> set[int]:
        """The places between a loop's start and its ends from which an end is reached."""
        body, lowest = {*ends}, min(self._rank[end] for end in ends)
        for place in self._finished[lowest : self._rank[start] + 1]:
            if not body.isdisjoint(self._forward.get(place, ())):
                body.add(place)
        return body
