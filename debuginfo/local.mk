noinst_LIBRARIES += debuginfo/libdebuginfo.a
debuginfo_libdebuginfo_a_SOURCES = \
	debuginfo/catalog.c debuginfo/catalog.h \
	debuginfo/debuginfo.c debuginfo/debuginfo.h \
	debuginfo/layout.c debuginfo/layout.h \
	debuginfo/names.c debuginfo/names.h \
	debuginfo/object.h \
	debuginfo/symtab.c debuginfo/symtab.h \
	debuginfo/btf/btf.c debuginfo/btf/btf.h \
	debuginfo/btf/btf_namesakes.c \
	debuginfo/btf/btf_types.c \
	debuginfo/code/address.c debuginfo/code/address.h \
	debuginfo/code/callees.c debuginfo/code/callees.h \
	debuginfo/code/code.c debuginfo/code/code.h \
	debuginfo/code/exits.c debuginfo/code/exits.h \
	debuginfo/code/folded.c debuginfo/code/folded.h \
	debuginfo/code/function.c \
	debuginfo/code/offset.c \
	debuginfo/code/overloads.c debuginfo/code/overloads.h \
	debuginfo/code/place.h \
	debuginfo/code/place_pattern.c \
	debuginfo/code/result_use.c \
	debuginfo/code/return_hazards.c \
	debuginfo/cpu/abi.h \
	debuginfo/cpu/code.h \
	debuginfo/cpu/cpu.c \
	debuginfo/cpu/x86_64/abi.c \
	debuginfo/cpu/x86_64/calls.c \
	debuginfo/cpu/x86_64/decode.c \
	debuginfo/cpu/x86_64/operand.c \
	debuginfo/cpu/x86_64/parts.h \
	debuginfo/cpu/x86_64/patterns.c \
	debuginfo/cpu/x86_64/prologue.c \
	debuginfo/dwarf/die.c debuginfo/dwarf/die.h \
	debuginfo/dwarf/die_names.c \
	debuginfo/dwarf/dwarf_file.c debuginfo/dwarf/dwarf_file.h \
	debuginfo/dwarf/dwarf_index.c \
	debuginfo/dwarf/dwarf_sections.c debuginfo/dwarf/dwarf_sections.h \
	debuginfo/dwarf/dwarf_types.c \
	debuginfo/dwarf/dwarf_variables.c \
	debuginfo/dwarf/expression.c \
	debuginfo/dwarf/line_passes.c debuginfo/dwarf/line_passes.h \
	debuginfo/dwarf/lines.c debuginfo/dwarf/lines.h \
	debuginfo/dwarf/location.c debuginfo/dwarf/location.h \
	debuginfo/dwarf/unavailable.c \
	debuginfo/elf/binary.c debuginfo/elf/binary.h \
	debuginfo/elf/debug_file.c debuginfo/elf/debug_file.h \
	debuginfo/elf/elf_symbols.c debuginfo/elf/elf_symbols.h \
	debuginfo/elf/relocation.c \
	debuginfo/go/frame_rules.c debuginfo/go/frame_rules.h \
	debuginfo/go/module.c \
	debuginfo/go/pclntab.c debuginfo/go/pclntab.h \
	debuginfo/jit/history.c debuginfo/jit/history.h \
	debuginfo/jit/jitdump.c \
	debuginfo/jit/perf_map.c \
	debuginfo/jit/readers.c debuginfo/jit/readers.h \
	debuginfo/kernel/assembly.c debuginfo/kernel/assembly.h \
	debuginfo/kernel/banned_names.c debuginfo/kernel/banned_names.h \
	debuginfo/kernel/kallsyms.c debuginfo/kernel/kallsyms.h \
	debuginfo/kernel/kernel_compat.c debuginfo/kernel/kernel_compat.h \
	debuginfo/kernel/kernel_object.c \
	debuginfo/kernel/loaded_modules.c debuginfo/kernel/loaded_modules.h \
	debuginfo/kernel/module_files.c debuginfo/kernel/module_files.h \
	debuginfo/kernel/module_object.c \
	debuginfo/kernel/running.c debuginfo/kernel/running.h \
	debuginfo/kernel/event_fields.c debuginfo/kernel/event_fields.h \
	debuginfo/kernel/trace_events.c debuginfo/kernel/trace_events.h \
	debuginfo/kernel/tracepoint.c debuginfo/kernel/tracepoint.h \
	debuginfo/kernel/unpack.c debuginfo/kernel/unpack.h \
	debuginfo/program/libraries.c \
	debuginfo/program/mark_note.c debuginfo/program/mark_note.h \
	debuginfo/program/marks.c \
	debuginfo/program/nameless.c \
	debuginfo/program/plt.c \
	debuginfo/program/system_calls.c \
	debuginfo/program/process.c debuginfo/program/process.h \
	debuginfo/program/program.h \
	debuginfo/program/program_object.c \
	debuginfo/types/c_types.c debuginfo/types/c_types.h \
	debuginfo/types/type.c debuginfo/types/type.h \
	debuginfo/types/type_origin.h \
	debuginfo/types/type_search.c \
	debuginfo/variables/formula.c debuginfo/variables/formula.h \
	debuginfo/variables/variable.c debuginfo/variables/variable.h \
	debuginfo/variables/variable_origin.h

check_PROGRAMS += testsuite/unit/generated_code
testsuite_unit_generated_code_SOURCES = testsuite/unit/generated_code.c \
	debuginfo/jit/history.c debuginfo/jit/perf_map.c debuginfo/jit/readers.c
testsuite_unit_generated_code_CFLAGS = $(AM_CFLAGS) $(SANITIZE_CFLAGS) $(CMOCKA_CFLAGS)
testsuite_unit_generated_code_LDADD = lib/libutil.a $(CMOCKA_LIBS)
