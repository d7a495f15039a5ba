// SPDX-License-Identifier: GPL-2.0
/* Knows CPython by what it exports to extension modules, which even a stripped one keeps. */
#include "runtime/core/base.h"
#include "runtime/core/stacks/image.h"

#define FINAL_RELEASE 0xf

static const struct python_layout layouts[PYTHON_N_VERSIONS] = {
#define OFFSET(name, in_3_11, in_3_12, in_3_13) \
	[0].name = (in_3_11), [1].name = (in_3_12), [2].name = (in_3_13),
#include "runtime/core/python/layouts.def"
#undef OFFSET
};

/* As the variable is before the program runs. */
static bool read_variable(const struct sonde_file *file, const char *name, u64 offset, u64 *value)
{
	struct sonde_segment variable;

	return sonde_file_export(file, name, &variable) &&
	       file->read(file, value, variable.offset + offset, sizeof(*value));
}

static enum python_support examine(struct python_interpreter *python, const struct sonde_file *file)
{
	struct sonde_segment runtime, loop;
	u64 version, code_size;

	if (!read_variable(file, "Py_Version", 0, &version))
		return PYTHON_TOO_OLD;
	python->major = (u8)(version >> 24);
	python->minor = (u8)(version >> 16);
	if (python->major != 3 || (u32)python->minor - PYTHON_FIRST_MINOR >= PYTHON_N_VERSIONS)
		return PYTHON_OTHER_VERSION;
	if ((version >> 4 & 0xf) != FINAL_RELEASE)
		return PYTHON_PRERELEASE;
	python->layout = layouts[python->minor - PYTHON_FIRST_MINOR];
	/* Free threading, and the tracing of references, give every object a longer head. */
	if (!read_variable(file, "PyCode_Type", python->layout.type_basic_size, &code_size) ||
	    code_size != python->layout.code_instructions ||
	    !sonde_file_export(file, "_PyRuntime", &runtime) ||
	    !sonde_file_export(file, "_PyEval_EvalFrameDefault", &loop))
		return PYTHON_OTHER_LAYOUT;
	python->runtime = runtime.address;
	python->loop = loop.address;
	python->loop_size = loop.size;
	return PYTHON_KNOWN;
}

void python_recognize(struct python_interpreter *python, const struct sonde_file *file)
{
	struct sonde_segment function;

	/* Every version since 2.5 has this. */
	if (sonde_file_export(file, "PyEval_EvalFrameEx", &function))
		python->support = examine(python, file);
}
