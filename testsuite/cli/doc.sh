# SPDX-License-Identifier: GPL-2.0
# `sonde doc`.

test_function() {
	run sonde doc stop_stopwatch
	expect_status 0
	expect_stdout <<-'END'
		stop_stopwatch - hold a stopwatch at its present reading

		    function stop_stopwatch(name:string)

		    name: the stopwatch

		    In the tapset 'stopwatch'.
	END
}

test_index_tapset_and_glob() {
	run sonde doc
	expect_match stdout '^stopwatch +Stopwatches: '
	run sonde doc stopwatch
	expect_match stdout '^    delete_stopwatch - forget a stopwatch$'
	run sonde doc 'read_stopwatch_?s' offsetof
	expect_equal "$(grep -c '^[^ ].* - ' stdout)" 4
}

test_own_library() {
	mkdir 'my tapsets'
	printf '%s\r\n' '// Disks' '/**' ' * probe disk.spin - a disk spins' ' * @rpm: how fast,' \
		' *	roughly' ' *' ' * Not for *solid* ones.' ' */' 'probe disk.spin = never { rpm = 1 }' \
		>'my tapsets/disk.stp'
	run sonde doc -I 'my tapsets' disk.spin
	expect_stdout 'disk.spin - a disk spins' '' '    probe disk.spin' '' '    rpm: how fast, roughly' \
		'' '    Not for *solid* ones.' '' "    In the tapset 'disk'."
	run sonde doc -I 'my tapsets' --markdown
	expect_match stdout '^- .probe disk.spin.: a disk spins. Not for \\\*solid\\\* ones.$'
}

test_unknown_name() {
	run sonde doc execnam
	expect_status 1
	expect_match stderr "did you mean 'execname'"
}

test_reference_is_current() {
	HOME=$PWD sonde doc --markdown >reference
	cmp -s reference "$SOURCE/docs/tapset-reference.md" ||
		fail 'run: build/sonde doc --markdown >docs/tapset-reference.md'
}

# A name that starts with an underscore is the library's own business.
test_every_function_is_described() {
	sed -n 's/^function \([a-zA-Z][a-zA-Z0-9_]*\).*/\1/p' "$SOURCE"/tapset/*/*.stp | sort -u >names
	expect_match names '^strlen$'
	xargs sonde doc <names >/dev/null
}

test_output_that_cannot_be_written() {
	status=0
	sonde doc strings >/dev/full 2>stderr || status=$?
	expect_status 1
	expect_match stderr '^sonde: error: cannot write the output: No space left'
}
