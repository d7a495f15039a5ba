# SPDX-License-Identifier: GPL-2.0
# Python's frames in user stacks. long/python.sh has the versions that this machine does not.

# shellcheck source=testsuite/python.sh
source "$SOURCE/testsuite/python.sh"

readonly PYTHON=/usr/bin/python3
readonly AT_GETPPID='probe process.library("libc.so*").function("getppid").call'

need_python() {
	need "$PYTHON"
	[[ $("$PYTHON" -V) =~ \ 3\.1[123]\. ]] || skip "$PYTHON is not of a version that Sonde reads"
}

test_the_layout_is_that_of_the_headers_on_user() {
	need_python
	layout_is_that_of_the_headers "$PYTHON"
}

test_stacks_are_pythons_own() {
	need_python
	stacks_are_pythons_own "$PYTHON"
}

test_the_profile_agrees_with_cprofile() {
	need_python
	profile_agrees_with_cprofile "$PYTHON"
}

test_brief_functions_of_two_processes_are_right_on_user() {
	need_python
	brief_functions_of_two_processes_are_right "$PYTHON"
}

test_late_samples_are_right_or_counted_on_user() {
	need_python
	late_samples_are_right_or_counted "$PYTHON"
}

test_native_frames_lie_between_pythons_on_user() {
	need_python
	cat >sort.py <<-'EOF'
		import ctypes, os
		@ctypes.CFUNCTYPE(ctypes.c_int)
		def compare():
		    return os.getppid()
		ctypes.CDLL(None).bsearch(0, ctypes.create_string_buffer(1), 1, 1, compare)
	EOF
	trace -c "$PYTHON -S sort.py" "$AT_GETPPID { print_ubacktrace() }"
	expect_status 0
	expect_equal "$(grep -oE 'getppid|bsearch|_PyEval_EvalFrameDefault|Py_BytesMain|[^ ]+ at .*\.py:[0-9]+$' stdout | uniq)" \
		"$(printf '%s\n' getppid "compare at $PWD/sort.py:4" bsearch "<module> at $PWD/sort.py:5" Py_BytesMain)"
	trace --format=json -c "$PYTHON -S sort.py" "$AT_GETPPID { print_ubacktrace() }"
	holds ".[0].frames | row(\"compare\") | del(.address) ==
		{function: \"compare\", object: \"$PWD/sort.py\", file: \"$PWD/sort.py\", line: 4}"
}

test_a_recording_gives_the_same_profile_on_user() {
	need_python
	ask profile --by=line --record=kept -c "$PYTHON -S $PROGRAMS/shares.py 0.2"
	holds 'map(select(.function == "loop_of_integers")) | max_by(.samples).line == 12'
	mv stdout live
	run sonde report --format=json kept
	expect_stdout <live
}

test_a_deep_stack_keeps_its_inner_frames_and_is_counted_on_user() {
	need_python
	printf '%s\n' 'import os' 'def down(n): return down(n - 1) if n else os.getppid()' 'down(900)' >deep.py
	trace -DMAXBACKTRACE=20 -c "$PYTHON -S deep.py" "$AT_GETPPID { print_ubacktrace_brief() }"
	expect_status 0
	expect_equal "$(wc -l <stdout) $(tail -n 10 stdout | uniq | xargs)" '21 down [truncated]'
	expect_match stderr ' 1 stack cut short$'
}

# impostor OPTION...: prints the two stacks of a program that only looks like Python.
impostor() {
	compile gcc impostor python/impostor.c -rdynamic "$@"
	trace -c ./impostor "$AT_GETPPID { print_ubacktrace_brief() }"
	expect_status 0
	expect_equal "$(grep -c '^_PyEval_EvalFrameDefault+' stdout)" 2
}

expect_native_frames_of() {
	expect_equal "$(wc -l <stderr)" 1
	expect_match stderr "only the native frames of $PWD/impostor, which is $1; Sonde reads"
}

test_an_unknown_interpreter_has_its_native_frames_and_says_why_on_user() {
	impostor -DVERSION=0x030e00f0
	expect_native_frames_of 'Python 3.14'
	impostor
	expect_native_frames_of 'a Python older than 3.11'
	impostor -DVERSION=0x030d00b1
	expect_native_frames_of 'a prerelease of Python 3.13'
	impostor -DVERSION=0x030d00f0 -DCODE_SIZE=0
	expect_native_frames_of 'Python 3.13 with unusual objects, as for free threading'
}

test_endless_lists_are_given_up_and_counted() {
	impostor -DVERSION=0x030b02f0
	expect_match stderr ' 2 stacks without some Python frames'
}
