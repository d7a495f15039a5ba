noinst_LIBRARIES += debuginfo/libdebuginfo.a
debuginfo_libdebuginfo_a_SOURCES = \
	debuginfo/absence.c \
	debuginfo/address.c debuginfo/address.h \
	debuginfo/assembly.c debuginfo/assembly.h \
	debuginfo/barred_names.c debuginfo/barred_names.h \
	debuginfo/btf.c debuginfo/btf.h \
	debuginfo/btf_namesakes.c \
	debuginfo/btf_types.c \
	debuginfo/bytes.h \
	debuginfo/calls.h \
	debuginfo/c_types.c \
	debuginfo/c_types.h \
	debuginfo/callees.c debuginfo/callees.h \
	debuginfo/catalog.c debuginfo/catalog.h \
	debuginfo/code.c debuginfo/code.h \
	debuginfo/cpu.h \
	debuginfo/debug_file.c debuginfo/debug_file.h \
	debuginfo/debuginfo.c debuginfo/debuginfo.h \
	debuginfo/die.c debuginfo/die.h \
	debuginfo/die_names.c \
	debuginfo/dwarf_file.c debuginfo/dwarf_file.h \
	debuginfo/dwarf_index.c \
	debuginfo/dwarf_sections.c debuginfo/dwarf_sections.h \
	debuginfo/dwarf_types.c \
	debuginfo/dwarf_variables.c \
	debuginfo/elf_file.c debuginfo/elf_file.h \
	debuginfo/elf_symbols.c debuginfo/elf_symbols.h \
	debuginfo/expression.c \
	debuginfo/folded.c debuginfo/folded.h \
	debuginfo/formula.c debuginfo/formula.h \
	debuginfo/function.c \
	debuginfo/kallsyms.c debuginfo/kallsyms.h \
	debuginfo/kernel_compat.c debuginfo/kernel_compat.h \
	debuginfo/kernel_object.c \
	debuginfo/layout.c debuginfo/layout.h \
	debuginfo/libraries.c \
	debuginfo/line_passes.c debuginfo/line_passes.h \
	debuginfo/lines.c debuginfo/lines.h \
	debuginfo/loaded_modules.c debuginfo/loaded_modules.h \
	debuginfo/location.c debuginfo/location.h \
	debuginfo/mark_note.c debuginfo/mark_note.h \
	debuginfo/marks.c \
	debuginfo/module_files.c debuginfo/module_files.h \
	debuginfo/module_object.c \
	debuginfo/nameless.c \
	debuginfo/names.c debuginfo/names.h \
	debuginfo/object.h \
	debuginfo/operand_x86_64.c \
	debuginfo/overloads.c \
	debuginfo/overloads.h \
	debuginfo/place.h \
	debuginfo/place_pattern.c \
	debuginfo/plt.c \
	debuginfo/process.c debuginfo/process.h \
	debuginfo/program.h \
	debuginfo/program_object.c \
	debuginfo/relocation.c \
	debuginfo/result_use.c \
	debuginfo/return_hazards.c \
	debuginfo/running.c debuginfo/running.h \
	debuginfo/symtab.c debuginfo/symtab.h \
	debuginfo/trace_events.c debuginfo/trace_events.h \
	debuginfo/tracepoint.c debuginfo/tracepoint.h \
	debuginfo/type.c debuginfo/type.h \
	debuginfo/type_origin.h \
	debuginfo/type_search.c \
	debuginfo/unpack.c debuginfo/unpack.h \
	debuginfo/variable.c debuginfo/variable.h \
	debuginfo/variable_origin.h \
	debuginfo/x86_64.c \
	debuginfo/x86_64_calls.c \
	debuginfo/x86_64_decode.c
