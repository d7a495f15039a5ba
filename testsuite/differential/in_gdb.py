# SPDX-License-Identifier: GPL-2.0
"""For gdb -x: runs the program, and prints what gdb sees of the functions in functions.json."""
import json
import re

import gdb


def spell(read):
    try:
        return str(int(read()))
    except (gdb.error, AttributeError, RuntimeError, TypeError):
        return "?"


class Return(gdb.FinishBreakpoint):
    def stop(self):
        print("R", self.name, spell(lambda: self.return_value))
        return False


class Entry(gdb.Breakpoint):
    def stop(self):
        frame = gdb.selected_frame()
        print("E", self.name, *(spell(lambda: gdb.parse_and_eval(v)) for v in self.values))
        if self.name in frame.name() and frame.type() == frame.older().type() == gdb.NORMAL_FRAME:
            Return(frame, internal=True).name = self.name
        return False


class Address(gdb.Breakpoint):
    """Reads the variables of a function at the very instruction that Sonde chose."""

    def block(self):
        """An inlined copy may be entered some instructions before the first that is its own."""
        here = gdb.selected_frame().pc()
        for address in range(here, here + 64):
            block = gdb.block_for_pc(address)
            while block and not (block.function and re.search(rf"\b{self.name}\b", block.function.name)):
                block = block.superblock
            if block:
                return block
        return None

    def read(self, spelling):
        variable, *members = re.split(r"->|\.", spelling)
        value = gdb.lookup_symbol(variable, self.block())[0].value(gdb.selected_frame())
        return value[members[0]] if members else value

    def stop(self):
        print("A", self.name, gdb.selected_frame().pc(), *(spell(lambda: self.read(v)) for v in self.values))
        return False


with open("functions.json", encoding="utf-8") as file:
    for name, full_name, values, addresses in json.load(file):
        for stop in [Entry(full_name, internal=True)] + [Address(f"*{a}", internal=True) for a in addresses]:
            stop.name, stop.values = name, values
gdb.execute("run")
