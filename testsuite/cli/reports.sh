# SPDX-License-Identifier: GPL-2.0
# sonde report and sonde diff, on the recordings that are kept in testsuite/recordings/. Those are of
# format 1, and are never made again: every later Sonde must read them. They are runs of script.stp
# there and of the commands, on two builds of fixtures/shop.c that no longer exist.

# shellcheck source=testsuite/commands.sh
source "$SOURCE/testsuite/commands.sh"

setup() {
	cp "$SOURCE"/testsuite/recordings/*.rec .
	chmod u+w ./*.rec
}

# refuses STATUS MESSAGE ARGUMENT...
refuses() {
	run sonde "${@:3}"
	expect_status "$1"
	expect_match stderr "$2"
}

# with_byte FILE OFFSET: prints the file with the bits of that byte turned over.
with_byte() {
	head -c "$2" "$1"
	printf %b "\\x$(printf %x $((255 - $(od -An -tu1 -j "$2" -N 1 "$1"))))"
	tail -c +$(($2 + 2)) "$1"
}

test_kept_recordings_read_as_they_did() {
	local transcript=$SOURCE/testsuite/recordings/transcript.txt command

	sed -n 's/^\$ //p' "$transcript" | while read -r command; do
		echo "\$ $command"
		TZ=Asia/Tokyo LC_ALL=C bash -c "$command" 2>&1
	done >seen
	expect_file seen <"$transcript"
}

# doubles FILE COUNTS OPTION...: twice the file has twice the numbers whose keys match, and the rest alike.
doubles() {
	sonde report "$1" --format=json "${@:3}" | jq -S --arg counts "^($2)\$" '
		walk(if type == "object" then with_entries(
			if (.key | test($counts)) and (.value | type == "number") then .value *= 2 else . end
		) else . end)' >expected
	test -s expected
	sonde report "$1" "$1" --format=json "${@:3}" | jq -S . >seen
	expect_file seen <expected
}

test_twice_a_recording_has_twice_the_counts_and_the_same_percentiles() {
	local by

	need jq
	doubles latency-old.rec 'count|total_ns'
	doubles calls-old.rec 'calls|.*_ns'
	for by in function object process line thread command; do
		doubles profile-old.rec '(total_)?(samples|events)' --by=$by
	done
	doubles top.rec '(total_)?(samples|events)'
	doubles stat-old.rec 'calls|time|task-clock|page-faults|context-switches|cycles|instructions|.*-misses'
	doubles mem.rec samples
	run sonde report script.rec script.rec --format=json
	holds 'row("greeting").rows == 80 and row("times").values.weight.count == 80'
	sonde report calls-old.rec --format=folded | awk '{ $NF *= 2; printf "%s %.0f\n", $1, $NF }' >expected
	run sonde report calls-old.rec calls-old.rec --format=folded
	expect_stdout <expected
}

test_nothing_has_changed_between_a_recording_and_itself() {
	need jq
	for file in *.rec; do
		run sonde diff "$file" "$file" --rows=1 --format=json
		expect_status 0
		holds 'length > 0 and all(.before == .after)'
	done
}

test_a_report_opens_nothing_that_a_recording_names() {
	need strace
	strace -o calls -e trace=%file sonde report profile-old.rec --annotate >stdout
	strace -A -o calls -e trace=%file sonde report script.rec >>stdout
	expect_match stdout 'COMPUTE\(PRICE'
	expect_match stdout 'No such file or directory'
	expect_no_match calls '/tmp/shop'
}

test_a_recording_that_is_cut_anywhere_says_so() {
	local size partial=0 whole

	whole=$(sonde report top.rec --format=folded | awk '{ n += $NF } END { print n }')
	for ((size = 0; size < $(stat -c %s top.rec); size += size < 24 ? 1 : 13)); do
		head -c $size top.rec >cut.rec
		run sonde report -w cut.rec --format=folded
		expect_match stderr 'cut.rec (was cut off|is not a Sonde recording)'
		if [[ -s stdout ]]; then
			expect_status 0
			awk -v whole="$whole" '{ n += $NF } END { exit n >= whole }' stdout && partial=$((partial + 1))
		fi
	done
	((partial)) || fail 'no cut left a part of the samples'
}

test_damage_anywhere_is_an_error() {
	local offset

	sonde report latency-old.rec >whole
	for ((offset = 0; offset < $(stat -c %s latency-old.rec); offset += offset < 32 ? 1 : 5)); do
		with_byte latency-old.rec $offset >bad.rec
		run sonde report bad.rec
		expect_status 1
		expect_match stderr '^sonde: error: bad.rec (is damaged at byte|is not a Sonde|was made by a newer)'
	done
}

test_foreign_files() {
	: >empty
	cat top.rec top.rec >joined
	{ head -c 12 top.rec && head -c 1000000 /dev/zero; } >zeroes
	refuses 1 '^sonde: error: empty is not a Sonde recording: it is empty$' report empty
	refuses 1 '^sonde: error: /dev/zero is not a Sonde recording$' report /dev/zero
	refuses 1 '^sonde: error: cannot read \.: Is a directory$' report .
	refuses 1 '^sonde: error: cannot read missing: No such file' diff top.rec missing
	refuses 1 '^sonde: error: joined goes on after its end' report joined
	refuses 1 '^sonde: error: zeroes is damaged at byte 12: no chunk starts there$' report zeroes
}

test_what_cannot_be_shown_is_refused() {
	echo kept >out
	refuses 1 "mem.rec: it is of the report 'mem', and the first is of the report 'top'" report top.rec mem.rec -o out
	refuses 1 "the report 'mem' cannot be compared with 'stat'" diff mem.rec stat-old.rec -o out
	refuses 1 "--by=line is not for the report 'latency'" report latency-old.rec --by=line -o out
	refuses 1 "the report 'stat' has no stacks to show as svg" report stat-old.rec --format=svg -o out
	refuses 1 'a comparison has no format pprof' diff top.rec top.rec --format=pprof -o out
	expect_file out kept
	refuses 2 'takes two recordings' diff top.rec
	refuses 2 'takes at least one recording' report
	refuses 2 '-c is for a run' report top.rec -c true
	refuses 2 'would replace the recording top.rec' report top.rec -o ./top.rec
}

test_the_name_of_the_output_gives_the_format() {
	local suffix

	for suffix in json:json folded:folded svg:svg pprof:pprof pb.gz:pprof xml:xml txt:text; do
		sonde report profile-old.rec -o "cpu.${suffix%:*}"
		sonde report profile-old.rec --format="${suffix#*:}" | cmp - "cpu.${suffix%:*}"
	done
	sonde report - --format=json -o chosen.svg <profile-old.rec
	cmp chosen.svg cpu.json
}
