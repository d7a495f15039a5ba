# SPDX-License-Identifier: GPL-2.0
# More output than the reader takes.

# shellcheck source=testsuite/torture.sh
source "$SOURCE/testsuite/torture.sh"

setup() {
	use_fixtures threads
	calls=$(by_length 30000 1000000)
	save flood '
		global sent
		probe kernel.function("__x64_sys_getppid") {
			if (pid() != target()) next
			sent++
			printf("%d %s %d\n", tid(), substr(sprintf("%0200d", 0), 0, 100 + tid() % 100), tid())
		}
		probe begin { warn("armed") }
		probe end { warn(sprint("sent ", sent)) }' -DSTP_NO_OVERLOAD
}

# Checks the files of a guest_shell: what arrived is whole, and the rest was reported.
expect_all_accounted_for() {
	expect_status 0
	read -r received torn <stdout
	dropped=$(sed -n 's/.* \([0-9]*\) records\? of output dropped.*/\1/p' stderr)
	expect_match stderr "^WARNING: sent $((2 * calls))\$"
	((dropped > 0)) || fail 'the flood was none'
	expect_equal "$((received + dropped)) $torn" "$((2 * calls)) 0"
}

# shellcheck disable=SC2016 # awk's fields
readonly COUNT='NF != 3 || $1 != $3 || length($2) != 100 + $1 % 100 { torn++ } END { print NR, torn + 0 }'

test_slow_reader() {
	guest_shell <<-EOF
		sonde flood.$SAVED -s 1 -c './threads 2 $calls' |
			{ while sleep 0.2 && head -c 4096 && pgrep -x threads >/dev/null; do :; done; cat; } |
			awk '$COUNT'
	EOF
	expect_all_accounted_for
}

test_stopped_console_and_agent() {
	guest_shell <<-EOF
		start sonde flood.$SAVED -s 1 -c './threads 2 $calls gate' -o out
		eventually grep -q ready stdout
		agent=\$(pgrep -P "\$pid")
		target=\$(pgrep -P "\$agent")
		kill -STOP "\$pid" "\$agent"
		touch gate
		eventually is_gone "\$target"
		kill -CONT "\$pid" "\$agent"
		finish
		cat stderr >&2
		awk '$COUNT' out
	EOF
	expect_all_accounted_for
}

test_full_disk() {
	guest_shell <<-EOF
		mkdir small && mount -t tmpfs -o size=64k none small
		run sonde flood.$SAVED -c './threads 2 1000000000' -o small/out
		umount small
		expect_status 1
		expect_match stderr 'cannot write to small/out: No space left on device'
	EOF
	expect_status 0
}
