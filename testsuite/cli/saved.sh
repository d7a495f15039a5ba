# SPDX-License-Identifier: GPL-2.0
# Saved scripts that must be refused.

setup() {
	need objcopy
	sonde --runtime=user -p4 -m good -e 'global n = 1 probe oneshot { println(n) }' >/dev/null
}

# with_byte OFFSET OCTAL: makes bad.so, with one byte of its manifest changed.
with_byte() {
	objcopy --dump-section .sonde=manifest good.so copy.so
	printf %b "\\0$2" | dd of=manifest bs=1 seek="$1" conv=notrunc status=none
	objcopy --update-section .sonde=manifest good.so bad.so
}

expect_refusal() {
	run sonde bad.so
	expect_status 1
	expect_stdout
	expect_equal "$(head -n 1 stderr)" "sonde: error: bad.so $1"
}

test_saved_script_runs_with_new_settings() {
	run sonde -G n=2 good.so
	expect_stdout 2
}

test_foreign_files_are_refused() {
	: >bad.so
	expect_refusal 'is not a Sonde module: it is not a 64-bit ELF file'
	cp /bin/sh bad.so
	expect_refusal 'is not a Sonde module: it has no .sonde section'
}

test_damaged_files_are_refused() {
	head -c -100 good.so >bad.so
	expect_refusal 'is truncated or damaged'
	with_byte 0 0
	expect_refusal 'is damaged: its manifest has a bad header'
}

test_newer_format_is_refused() {
	with_byte 8 143
	expect_refusal "was made by a newer Sonde: its format is 99, and this one's is 1"
}

test_choices_that_were_made_already_draw_a_warning() {
	run sonde -DMAXACTION=5 -t good.so
	expect_status 0
	expect_stdout 1
	expect_stderr 'sonde: warning: good.so is built already, so '{-D,-t}' has no effect; give it with -p4'
}
