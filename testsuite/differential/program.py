# SPDX-License-Identifier: GPL-2.0
"""Seeded random programs. Built with -DTRUTH, one prints each of its own calls and results."""
import random
from dataclasses import dataclass, field

INTEGERS = ["signed char", "unsigned char", "short", "unsigned short", "int", "unsigned", "long"]
ATTRIBUTES = ["", "static", "static inline", "__attribute__((noinline))",
              "static __attribute__((noinline))"]
CALLS = ["sink = %s;", "%s;", "if (one) sink = %s;", "for (int k = 0; k <= one; k++) %s;"]
PRELUDE = """#include <stdio.h>
#ifdef TRUTH
#define SAY(...) printf(__VA_ARGS__)
#define GIVE(name, type, value) do { type r = (type)(value); SAY("R " name " %ld\\n", (long)r); return r; } while (0)
#else
#define SAY(...) (void)0
#define GIVE(name, type, value) return (type)(value)
#endif
struct pair { int x; short y; };
struct wide { long x, pad[2], y; };
volatile unsigned long sink;
volatile int one = 1;
"""


@dataclass
class Parameter:
    declaration: str
    kind: str  # an integer type, "double", "pair", "wide", "pointer" or "reference"
    values: list  # how the source, gdb and Sonde (after a $) spell what it holds


@dataclass
class Function:
    name: str
    result: str
    scope: str = ""  # "", "space" or "Class"
    may_be_inlined: bool = True
    parameters: list = field(default_factory=list)

    @property
    def values(self):
        return [value for parameter in self.parameters for value in parameter.values]

    @property
    def full_name(self):
        return f"{self.scope}_{self.name}::{self.name}" if self.scope else self.name


class Generator:
    def __init__(self, seed, is_cxx):
        self.random = random.Random(seed)
        self.is_cxx = is_cxx
        self.functions = []
        self.lines = [PRELUDE]
        self.locals = 0
        for number in range(self.random.randint(4, 7)):
            self.add_function(f"f{number}")
        self.add_main()

    def parameter(self, name):
        kind = self.random.choice(
            INTEGERS * 2 + ["double", "pair", "wide", "pointer"] + ["reference"] * self.is_cxx)
        if kind in ("pair", "wide"):
            return Parameter(f"struct {kind} {name}", kind, [f"{name}.x", f"{name}.y"])
        if kind == "pointer":
            return Parameter(f"const struct pair *{name}", kind, [f"{name}->x", f"{name}->y"])
        if kind == "reference":
            return Parameter(f"const pair &{name}", kind, [f"{name}.y"])
        return Parameter(f"{kind} {name}", kind, [] if kind == "double" else [name])

    def number(self, values):
        constant = str(self.random.choice([0, 1, -1, 7, 200, -129, 40000, -70000, 1 << 33]))
        terms = self.random.sample(values, min(len(values), self.random.randint(0, 3)))
        return " + ".join([f"(unsigned long){term}" for term in [constant] + terms])

    def argument(self, parameter, values, setup):
        if parameter.kind in INTEGERS:
            return f"({parameter.kind})({self.number(values)})"
        if parameter.kind == "double":
            return "0.5"
        self.locals += 1
        name, x, y = f"v{self.locals}", self.number(values), self.number(values)
        if parameter.kind == "wide":
            setup.append(f"struct wide {name} = {{ (long)({x}), {{ 0, 0 }}, (long)({y}) }};")
        else:
            setup.append(f"struct pair {name} = {{ (int)({x}), (short)({y}) }};")
        return f"&{name}" if parameter.kind == "pointer" else name

    def call(self, callee, values, setup):
        arguments = ", ".join(self.argument(p, values, setup) for p in callee.parameters)
        if callee.scope == "Class":
            return f"object_{callee.name}.{callee.name}({arguments})"
        return f"{callee.full_name}({arguments})"

    def body(self, function):
        values, lines = function.values, []
        give = f'GIVE("{function.name}", {function.result}, %s);'
        shape = self.random.choice(["plain", "plain", "loop", "early", "tail"])
        if shape == "loop":
            lines.append("do sink = sink + 1; while (sink & 3);")
        else:
            lines.append(f"sink = {self.number(values)};")
        if shape == "early":
            lines.append(f"if (({self.number(values)}) & 1) {give % self.number(values)}")
        for callee in self.random.sample(self.functions, min(len(self.functions), 2)):
            call = self.call(callee, values, lines)
            if shape == "tail":
                return lines + [give % call]
            lines.append(self.random.choice(CALLS) % call)
        return lines + [give % self.number(values)]

    def add_function(self, name):
        scope = self.random.choice(["", "space", "Class"]) if self.is_cxx else ""
        function = Function(name, self.random.choice(INTEGERS), scope)
        function.parameters = [self.parameter(f"p{i}") for i in range(self.random.randint(1, 9))]
        attribute = self.random.choice(ATTRIBUTES)
        function.may_be_inlined = "noinline" not in attribute
        said = "".join(f", (long){value}" for value in function.values)
        if scope:
            self.lines.append(f"{'namespace' if scope == 'space' else 'struct'} {scope}_{name} {{")
        self.lines += [
            f"{attribute} {function.result} {name}"
            f"({', '.join(p.declaration for p in function.parameters)})", "{",
            f'SAY("E {name}{" %ld" * len(function.values)}\\n"{said});', *self.body(function), "}"]
        if scope:
            self.lines.append("}" if scope == "space" else f"}} object_{name};")
        self.functions.append(function)

    def add_main(self):
        self.lines += ["int main(void)", "{", "for (int i = 0; i < 2 * one; i++) {"]
        for callee in self.functions[-3:]:
            call = self.call(callee, ["i", "one"], self.lines)
            self.lines.append(f"sink = {call};")
        self.lines += ["}", "return 0;", "}", ""]

    @property
    def source(self):
        return "\n".join(self.lines)
