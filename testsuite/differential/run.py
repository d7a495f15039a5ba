#!/usr/bin/python3
# SPDX-License-Identifier: GPL-2.0
"""
usage: testsuite/differential/run.py FIRST-SEED COUNT

Holds Sonde against gdb, on random programs in the current folder. Each seed takes the next
language, compiler and level in turn, so 16 seeds cover all. gdb too can be wrong, so each program
also says what it really did. Sonde may refuse a value. Else it must be right, or be misled by the
compiler's DWARF just as gdb is.
"""
import itertools
import json
import subprocess
import sys
from collections import Counter, defaultdict
from pathlib import Path

sys.dont_write_bytecode = True
from program import Generator  # noqa: E402

BUILDS = list(itertools.product(["-O2", "-Os", "-O0", "-O2 -flto"], ["gcc", "clang", "g++", "clang++"]))
counts = Counter()


def events(*command):
    """The rows that a command prints, by their kind and function. The kinds are an entry, the same
    by address, a call that is not inlined, and a return."""
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    if done.returncode:
        sys.exit(f"{' '.join(command)}: {done.stderr}")
    rows = defaultdict(list)
    for words in map(str.split, done.stdout.splitlines()):
        if len(words) > 1 and words[0] in ("E", "A", "C", "R"):
            rows[words[0], words[1]].append(words[2:])
    return rows


def script(functions):
    lines = ['@define say(v) %( try { print(" ", @defined(@v) ? sprint(@v) : "?") } catch { print(" ?") } %)',
             "probe never {}"]
    for function in functions:
        point, name = f'probe process.function("{function.full_name}").folded', function.name
        said = " ".join(f"@say(${value})" for value in function.values).replace(".", "->")
        lines += [f'{point}? {{ print("E {name} ", uaddr()) {said} print("\\n") }}',
                  f'{point}.call? {{ println("C {name}") }}',
                  f'{point}.return? {{ print("R {name}") @say($return) print("\\n") }}']
    return "\n".join(lines)


def compare_hits(function, ours, truth, gdb):
    counts["functions"] += 1
    counts["hits"] += ours
    counts["functions that gdb miscounts"] += gdb != truth
    if ours == truth:
        return None
    counts["inlined functions that Sonde miscounts, as gdb does"] += 1
    if gdb == truth or not function.may_be_inlined:
        return f"{ours} hits; gdb has {gdb}, and there were {truth}"
    return None


def compare_arguments(ours, truth, gdb):
    """Where calls were miscounted, a value can only be held against those of all calls."""
    for number, (address, *row) in enumerate(ours):
        real = [truth[number]] if len(ours) == len(truth) else truth
        seen = [values for at, *values in gdb if at == address]
        for i, value in enumerate(row):
            counts["arguments"] += 1
            counts["arguments refused"] += value == "?"
            if value == "?" or any(value == values[i] for values in real):
                continue
            counts["arguments that DWARF has wrong, for gdb too"] += 1
            in_gdb = {values[i] for values in seen}
            if value not in in_gdb and in_gdb <= {values[i] for values in truth} | {"?"}:
                return f"arguments {row} at {int(address):#x}; they were {real}, and gdb has {seen}"
    return None


def compare_results(ours, calls, truth, gdb):
    """Inlined calls have no return, and gdb misses those under inlined callers."""
    rest = iter(truth)
    counts["results"] += len(ours)
    counts["results refused"] += ours.count(["?"])
    counts["results that gdb has too"] += len(ours) * (ours == gdb)
    if len(ours) != len(calls):
        return f"{len(ours)} returns of {len(calls)} calls"
    if not all(any(row in (real, ["?"]) for real in rest) for row in ours):
        return f"results {ours}; gdb has {gdb}, and they were {truth}"
    return None


def try_seed(seed):
    level, compiler = BUILDS[seed % len(BUILDS)]
    program = Generator(seed, compiler.endswith("++"))
    source = Path("random.cc" if program.is_cxx else "random.c")
    source.write_text(program.source)
    Path("random.stp").write_text(script(program.functions))
    events("g++" if program.is_cxx else "gcc", "-w", "-DTRUTH", str(source), "-o", "truth")
    linker = ["-fuse-ld=lld"] if compiler.startswith("clang") else []
    events(compiler, "-w", "-g", "-no-pie", *level.split(), *linker, str(source), "-o", "random")
    truth = events("./truth")
    ours = events("sonde", "--runtime=user", "-w", "random.stp", "-c", "./random")
    Path("functions.json").write_text(json.dumps(
        [[f.name, f.full_name, f.values, list({row[0] for row in ours["E", f.name]})] for f in program.functions]))
    gdb = events("gdb", "-nx", "-batch", "-x", str(Path(__file__).with_name("in_gdb.py")), "random")
    counts["programs"] += 1
    for function in program.functions:
        entries, returns, name = ("E", function.name), ("R", function.name), function.name
        fault = (compare_hits(function, *(len(rows[entries]) for rows in (ours, truth, gdb))) or
                 compare_arguments(ours[entries], truth[entries], gdb["A", name]) or
                 compare_results(ours[returns], ours["C", name], truth[returns], gdb[returns]))
        if fault:
            counts["differences"] += 1
            print(f"seed {seed}, {compiler} {level}, {name}: {fault}", flush=True)


if len(sys.argv) != 3:
    sys.exit(__doc__.strip())
for each in range(int(sys.argv[1]), int(sys.argv[1]) + int(sys.argv[2])):
    try_seed(each)
for what, count in counts.items():
    print(f"{what}: {count}")
sys.exit(bool(counts["differences"]))
