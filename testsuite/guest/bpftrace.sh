# SPDX-License-Identifier: GPL-2.0
# The one-liners of docs/bpftrace.md, as they stand there.

# shellcheck source=testsuite/probing.sh
source "$SOURCE/testsuite/probing.sh"

readonly PAGE=$SOURCE/docs/bpftrace.md
readonly READS='dd if=/dev/zero of=/dev/null bs=1300 count=1000 status=none'

# lesson NUMBER [OPTION...]: runs the command under that number, where -c takes the place of -x.
lesson() {
	local command

	command=$(awk -v heading="**$1. " '/^\*\*/ { here = index($0, heading) == 1 }
		here && /^    (# sonde|    )/' "$PAGE" | sed 's/^    # sonde//; s/ -x 1234 / /; s/ -T 5 / /')
	eval "run sonde --vm=\"\$KERNEL\" \"\${@:2}\" $command"
	expect_status 0
	allow_hits_that_give_way
	expect_stderr
}

# expect_at_least COUNT REGEX: a line matches, and ends in a number as large.
expect_at_least() {
	local count

	count=$(grep -E -m 1 -- "$2" stdout | grep -oE '[0-9]+$') || fail "nothing matches: $2"
	((count >= $1)) || fail "$2 has $count, not $1 or more"
}

test_the_page_has_twelve() {
	expect_equal "$(grep -c '^    # sonde ' "$PAGE")" 12
}

test_listing_and_greeting() {
	lesson 1
	expect_match stdout '^syscall.openat$'
	lesson 2 -c true
	expect_stdout 'hello world'
}

test_opens() {
	touch needle
	lesson 3 -c 'cat needle needle'
	expect_equal "$(grep -c '^cat "needle"$' stdout)" 2
	lesson 12 -c 'cat needle'
	expect_match stdout '^needle$'
}

test_counts() {
	lesson 4 -c "$READS"
	expect_match stdout '^calls\["dd"\]=2[0-9]{3}$'
	lesson 8 -c '/bin/true; /bin/true; true'
	expect_at_least 3 '^hits\["sched_process_exec"\]='
}

test_reads() {
	lesson 5 -c "$READS"
	expect_match stdout '^ *1024 \|@+ +100[0-9]$'
	lesson 6 -c "$READS"
	expect_at_least 1000 '^ *1200 \|@'
	lesson 7 -c "$READS"
	awk '!/\||~/ && NF { here = $0 == "dd" } here && /\|/ { n += $NF } END { print n }' stdout >total
	expect_match total '^10[0-9][0-9]$'
}

test_stacks() {
	use_fixtures nap
	lesson 9 -c 'dd if=/dev/urandom of=/dev/null bs=1M count=20 status=none'
	expect_match stdout ' : (urandom_read_iter|get_random_bytes_user)\+'
	lesson 10 -c './nap 100 3'
	expect_match stdout ' : do_nanosleep\+'
}

test_block_requests() {
	lesson 11 -c 'modprobe null_blk && dd if=/dev/zero of=/dev/nullb0 bs=32k count=9 oflag=direct status=none
		rmmod null_blk'
	expect_match stdout '^ *32768 \|@+ +9$'
}
