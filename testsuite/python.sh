# SPDX-License-Identifier: GPL-2.0
# What each version of Python must pass. These take the path of its program.

# shellcheck source=testsuite/commands.sh
source "$SOURCE/testsuite/commands.sh"

readonly PROGRAMS=$SOURCE/testsuite/fixtures/python

# Prints the Python frames at each getppid(): at once, and from a string when the process has gone.
readonly PYTHON_FRAMES='
	global kept, n
	function python_frames(stack) {
		for (frame = tokenize(stack, "\n"); frame != ""; frame = tokenize("", "\n"))
			if (frame =~ "\\.py:[0-9]+]$") frames .= " " . frame
		return frames
	}
	probe process.library("libc.so*").function("getppid").call {
		println("now:", python_frames(sprint_ubacktrace()))
		kept[n++] = ubacktrace()
	}
	probe end { foreach (i+ in kept) println("later:", python_frames(sprint_usyms(kept[i]))) }'

layout_is_that_of_the_headers() {
	local headers

	headers=$("$1" -c 'import sysconfig; print(sysconfig.get_path("include"))')
	[[ -e $headers/Python.h ]] || skip "$1 has no headers; Debian has them in python3-dev"
	gcc -fsyntax-only -I "$headers" -iquote "$SOURCE" "$PROGRAMS/layout.c"
}

stacks_are_pythons_own() {
	trace -DMAXSTRINGLEN=8192 -c "$1 -S $PROGRAMS/stacks.py" "$PYTHON_FRAMES"
	expect_status 0
	allow_hits_that_give_way
	expect_equal "$(grep -c '^python: ' stderr)" 11
	expect_equal "$(sed -n 's/^now:/python:/p' stdout)" "$(<stderr)"
	expect_equal "$(sed -n 's/^later:/python:/p' stdout)" "$(<stderr)"
}

# Both measure the same run. The shares of its functions must be within a tenth of the whole.
profile_agrees_with_cprofile() {
	ask profile --call-graph "--hz=$(by_runtime 997 199)" -c "$1 -S $PROGRAMS/shares.py $(by_runtime 0.8 2)"
	holds "$(grep '^{' stderr) as \$shares | row(\"main\").total_samples as \$all |
		map(select(.function | in(\$shares)) | [\$shares[.function], .total_samples / \$all]) |
		length == 3 and all(.[0] - .[1] | fabs < 0.1) and max_by(.[0]) == max_by(.[1])"
	# What the interpreter does for a function is that function's own work.
	holds 'row("loop_of_integers").samples as $own |
		all(.[] | select(.object | test("/(lib)?python3[.0-9so]*$")); .samples < $own / 2)'
}

# Those in zlib that have Python frames have the function that called it.
expect_brief_samples_right() {
	awk '/crc32/ && !/;_PyEval_EvalFrameDefault/ { all += $NF; if (!/;checksum;/) wrong += $NF }
		END { exit !(wrong <= 1 + all / 50) }' stdout || fail 'samples have the wrong function'
}

brief_functions_of_two_processes_are_right() {
	ask_for folded profile -c "$1 -S $PROGRAMS/brief.py & $1 -S $PROGRAMS/brief.py; wait"
	expect_match stdout ';<module>;checksum;.*crc32'
	expect_brief_samples_right
}

# Sonde is kept off the program's CPU, so the program has run on by the time that its frames are read.
late_samples_are_right_or_counted() {
	local cpus counted

	read -ra cpus < <("$1" -c 'import os; print(*os.sched_getaffinity(0))')
	((${#cpus[@]} > 1)) || skip 'it takes two CPUs'
	run taskset -c "${cpus[0]}" sonde profile --runtime=user --format=folded \
		-c "taskset -c ${cpus[1]} $1 -S $PROGRAMS/brief.py"
	skip_if_perf_is_forbidden
	expect_status 0
	counted=$(sed -n 's/.* \([0-9]*\) stacks without some Python frames.*/\1/p' stderr)
	awk -v counted="$counted" '/;_PyEval_EvalFrameDefault;.*crc32/ { native += $NF }
		END { exit !(native > 0 && native <= counted) }' stdout || fail 'samples are not counted'
	expect_brief_samples_right
}

# Trampolines for perf lie between the calls of the loop, and have no unwind rules.
callers_are_found_beyond_trampolines() {
	ask_for folded profile -c "$1 -S -X perf $PROGRAMS/callers.py"
	expect_match stdout ';<module>;.*;first;.*;burn[; ]'
	expect_match stdout ';<module>;.*;second;.*;burn[; ]'
}
