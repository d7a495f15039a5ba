# SPDX-License-Identifier: GPL-2.0
# Flight recorders, on the user runtime. process/flight.sh has what depends on the runtime.

readonly GREETER='probe begin { println("begin") } probe end { println("end") }'
readonly COUNTER='probe begin { warn("early"); for (i = 0; i < 300000; i++) println(i) }
		  probe end { println("end"); warn("late") }'
# Its target calls hit() with each number that is written to descriptor 5.
readonly ECHO='probe process("./caller").function("hit") { println("hit ", $n) } probe end { println("end") }'

# Other tests, and the user, may have recorders of their own.
setup() {
	name=test-$$-$RANDOM
	trap '[[ $? =~ ^(0|77)$ ]] || explain_failure "$PWD"; column 2 "$name(.b)?" | xargs -r kill -KILL' EXIT
}

# column N [REGEX]: of the list's line for this test's recorder.
column() {
	sonde --list-recorders | awk -v n="$1" -v name="^${2:-$name}\$" '$1 ~ name { print $n }'
}

is_in_state() {
	[[ $(column 3) == "$1" ]]
}

# record SCRIPT [OPTION...]: leaves the id of its keeper in $keeper.
record() {
	run sonde --runtime=user -DMAXACTION=10000000 --detach="$name" "${@:2}" -e "$1"
	expect_status 0
	keeper=$(column 2)
}

record_calls() {
	gcc -g -o caller -x c - <<-'EOF'
		#include <stdio.h>
		void hit(int n) {}
		int main(void) { for (int n; scanf("%d", &n) == 1;) hit(n); }
	EOF
	mkfifo calls
	exec 5<>calls
	record "$ECHO" -c 'exec ./caller <calls' "$@"
}

holds_something() {
	(($(column 4)))
}

test_output_is_read_once_and_the_script_goes_on() {
	record_calls
	expect_stdout
	expect_stderr "sonde: detached; to read the output, run \`sonde --attach=$name\`"
	for n in 1 2; do
		echo $n >&5
		eventually holds_something
		run sonde --attach="$name" -F
		expect_status 0
		expect_stdout "hit $n"
		expect_stderr
	done
	expect_equal "$(column 3) $(column 4)" 'running 0'
	run sonde --remove="$name"
	expect_status 0
	expect_stdout
	expect_stderr "sonde: warning: $name is removed with 1 line of output unread (4 bytes)"
	expect_equal "$(column 1)" ''
	eventually is_gone "$keeper"
}

test_newest_output_is_kept_and_the_rest_is_counted() {
	local lines bytes

	record "$COUNTER" -s 1
	expect_match stderr '^WARNING: early$'
	(($(column 4) > 983000 && $(column 4) <= 1048576)) || fail "it holds $(column 4) bytes"
	bytes=$(column 5)
	run sonde --attach="$name" -F
	lines=$(head -n 1 stdout)
	seq "$lines" 299999 | cmp - stdout
	expect_equal "$(seq 0 $((lines - 1)) | wc -c)" "$bytes"
	expect_stderr "sonde: warning: the flight recorder overwrote $lines lines of output here ($bytes bytes)"
	run sonde --remove="$name"
	expect_match stderr '^WARNING: late$'
}

test_memory_is_bounded_and_no_flood_overwrites_a_message() {
	local kib

	record 'probe begin {}' -s 1 -c "sh -c 'until test -e go; do sleep 0.1; done; echo vital >&2; yes | head -c 64M'"
	touch go
	eventually is_in_state ended
	kib=$(awk '/^VmHWM/ { print $2 }' "/proc/$keeper/status")
	((kib < 16384)) || fail "the keeper has had $kib KiB"
	run sonde --attach="$name"
	expect_status 0
	expect_match stderr '^vital$'
	expect_match stderr " overwrote $((32 * 1024 * 1024 - $(wc -l <stdout))) lines of output "
}

test_line_that_is_longer_than_the_memory_keeps_its_end() {
	record 'probe begin { for (i = 0; i < 200000; i++) printf("%09d,", i); exit() }' -s 1
	eventually is_in_state ended
	run sonde --attach="$name"
	expect_equal "$(tail -c 10 stdout)" 000199999,
	expect_match stderr "here \\($((2000000 - $(wc -c <stdout))) bytes\\)"
}

test_quit_detaches_and_interrupt_ends() {
	record_calls
	start sonde --attach="$name"
	echo 1 >&5
	eventually test -s stdout
	for option in attach remove; do
		! sonde --$option="$name" 2>refusal || fail "--$option was not refused"
		expect_match refusal 'another command is attached'
	done
	kill -QUIT "$pid"
	finish
	expect_status 0
	expect_stdout 'hit 1'
	expect_stderr "sonde: detached from $name, which goes on"

	echo 2 >&5
	start sonde --attach="$name"
	eventually test -s stdout
	interrupt
	expect_status 0
	expect_stdout 'hit 2' end
	expect_stderr
	eventually is_gone "$keeper"
}

test_reader_that_dies_or_cannot_write_takes_nothing_with_it() {
	record 'probe begin { for (i = 0; i < 100000; i++) println(i) }'
	run sonde --attach="$name" -o /dev/full
	expect_status 1
	expect_match stderr 'No space left'
	sonde --attach="$name" | head -n 1 >first
	expect_file first 0

	mkfifo stuck
	exec 5<>stuck
	sonde --attach="$name" >stuck &
	read -r -u 5 from
	kill -KILL $!
	wait $! || :
	run sonde --attach="$name" -F
	expect_status 0
	(($(head -n 1 stdout) <= from + 14000)) || fail "the lines after $from are lost"
	seq "$(head -n 1 stdout)" 99999 | cmp - stdout
	sonde --remove="$name"
}

test_failure_waits_to_be_read() {
	record_calls -E 'probe process("./caller").function("hit") { if ($n == 2) error("boom") }'
	echo 1 2 >&5
	eventually is_in_state failed
	run sonde --attach="$name"
	expect_status 1
	expect_equal "$(head -n 1 stdout)" 'hit 1'
	expect_match stderr boom
	expect_equal "$(column 1)" ''
}

test_script_that_does_not_start_leaves_no_recorder() {
	run sonde --runtime=user --detach="$name" -e 'probe begin { nonesuch() }'
	expect_status 1
	expect_match stderr nonesuch
	expect_equal "$(column 1)" ''
	run sonde --runtime=user --detach="$name" -o out -e 'probe begin { error("boom") }'
	expect_status 1
	expect_stdout
	expect_match stderr boom
	expect_equal "$(column 1)" ''
}

test_files_are_switched_and_the_last_are_kept() {
	record "$COUNTER" -o log -S 1,2
	expect_stdout "$keeper"
	expect_equal "$(column 6)" log
	kill -USR2 "$keeper"
	eventually test -e log.2
	kill "$keeper"
	eventually is_gone "$keeper"
	expect_equal "$(echo log*)" 'log.1 log.2 log.messages'
	seq "$(head -n 1 log.1)" 299999 | cmp - log.1
	expect_file log.2 end
	expect_file log.messages 'WARNING: late'
}

test_recorder_to_a_file_goes_with_its_script() {
	run sonde --runtime=user --detach="$name" -o log -e "$GREETER" -c true
	expect_status 0
	eventually is_gone "$(cat stdout)"
	expect_file log begin end
	expect_equal "$(echo log*)" log
}

test_signal_switches_the_file_of_any_run() {
	start sonde --runtime=user -o log -e "$GREETER"
	eventually test -s log
	kill -USR2 "$pid"
	eventually test -e log.1
	interrupt
	expect_status 0
	expect_file log begin
	expect_file log.1 end
}

test_reader_can_write_files() {
	record "$COUNTER"
	sonde --attach="$name" -F -o log -S 1
	expect_equal "$(echo log*)" 'log.0 log.1'
	expect_equal "$(tail -c 1 log.0)" ''
	seq 0 299999 | cmp - <(cat log.0 log.1)
	sonde --remove="$name" 2>stderr
}

# A recorder that kept one of the pipes open would hang this.
test_recorder_outlives_the_session_that_started_it() {
	echo "$GREETER" | setsid bash -c "sonde --runtime=user --detach=$name -; kill -KILL 0" 2>&1 7>&1 | cat >stderr
	run sonde --attach="$name" -F
	expect_stdout begin
	sonde --remove="$name" 2>stderr
}

test_killed_console_is_reported_after_its_output() {
	record "$GREETER"
	kill -KILL "$(pgrep -P "$keeper")"
	run sonde --attach="$name"
	expect_status 1
	expect_stdout begin
	expect_stderr "sonde: error: the flight recorder's console was killed by signal 9 (Killed)"
}

test_names() {
	local module=${name//-/_}

	record "$GREETER"
	run sonde --runtime=user --detach="$name" -e "$GREETER"
	expect_status 1
	expect_match stderr "named $name already"
	sonde --runtime=user -p4 -m "$module" -e "$GREETER" >/dev/null
	mv "$module.so" "$name.b.so"
	sonde -F "./$name.b.so" 2>stderr
	expect_equal "$(column 1 "$name.*" | xargs)" "$name $name.b"
	run sonde --attach="$name*"
	expect_match stderr '2 flight recorders match'
	sonde -w --remove="$name*"
	sonde --remove="$name*"
	run sonde --remove="$name"
	expect_status 1
	expect_match stderr "you have no flight recorder named $name"

	start sonde --runtime=user -F -e "$GREETER"
	name=sonde_$pid
	finish
	expect_match stderr "attach=$name"
	sonde -w --remove="$name"
}

test_command_reports_when_its_recorder_ends() {
	cp "$FIXTURES/threads" .
	sonde latency hit --runtime=user --no-calibration --format=json --detach="$name" -- ./threads 2 50 2>stderr
	run sonde --attach="$name"
	expect_status 0
	expect_match stdout '"count": ?100\b'
}

as_nobody() {
	setpriv --reuid=65534 --regid=65534 --clear-groups "$@"
}

test_only_the_owner_is_answered() {
	local address

	need setpriv perl
	if ((EUID)) || ! as_nobody true; then skip 'this needs a second user'; fi
	record "$GREETER"
	address=$(grep -m 1 -o "sonde-flight/0/$name/.*" /proc/net/unix)
	# Asks for the recorder's state, and prints whether it came.
	cat >ask <<-'EOF'
		use Socket;
		$SIG{PIPE} = "IGNORE";
		socket(S, AF_UNIX, SOCK_SEQPACKET, 0) && connect(S, pack("S", AF_UNIX) . "\0$ARGV[0]") or die $!;
		send(S, pack("LSS", 8, 0x102, 0), 0);
		print sysread(S, $_, 100) ? "answer" : "silence";
	EOF
	expect_equal "$(perl - "$address" <ask)" answer
	expect_equal "$(as_nobody perl - "$address" <ask)" silence
	sonde -w --remove="$name"

	# Nor does another user's socket of that address pass for a recorder, or keep the name from use.
	cat >pose <<-'EOF'
		use Socket;
		socket(S, AF_UNIX, SOCK_SEQPACKET, 0) && bind(S, pack("S", AF_UNIX) . "\0$ARGV[0]") && listen(S, 9) or die $!;
		syswrite(STDOUT, "ready");
		sleep 600;
	EOF
	setpriv --reuid=65534 --regid=65534 --clear-groups perl - "$address" <pose >ready &
	eventually test -s ready
	run sonde --attach="$name"
	expect_match stderr 'you have no flight recorder'
	record "$GREETER"
	sonde -w --remove="$name"
	kill $!
}

refused() {
	run sonde "${@:2}"
	expect_status 2
	expect_match stderr "$1"
}

test_wrong_usage() {
	refused 'no script is given' -F
	refused 'nothing is to be run' -F -p4 -e "$GREETER"
	refused 'nothing is to be run' report -F file
	refused '-F and --remote' -F --remote=nowhere.invalid -e "$GREETER"
	refused 'give only one of' --attach=a --remove=a
	refused '--attach and -T cannot' --attach=a -T 1
	refused '--remove and -F cannot' --remove=a -F
	refused "takes no script or command such as 'b'" --remove=a b
	refused '-S limits the files of -o' --attach=a -S 1
	run sonde --runtime=user --detach='a/b' -e "$GREETER"
	expect_status 1
	expect_match stderr "'a/b' cannot be the name"
}
