# SPDX-License-Identifier: GPL-2.0
# The command lines of the built-in commands, and their reports.

# shellcheck source=testsuite/commands.sh
source "$SOURCE/testsuite/commands.sh"

readonly ODD='a<b>"c"&d;]]></script>'

use_odd_name() {
	objcopy --strip-debug --redefine-sym "odd=$ODD" "$FIXTURES/odd_name" odd
}

# refuses STATUS MESSAGE ARGUMENT...
refuses() {
	run sonde "${@:3}"
	expect_status "$1"
	expect_stdout
	expect_match stderr "$2"
}

test_wrong_usage() {
	refuses 2 'needs to be told what to measure' latency -c true
	refuses 2 "takes no argument such as 'ls'" profile ls
	refuses 2 'only for sonde stat$' latency read --each
	refuses 2 'only for sonde latency, top$' -e 'probe begin {}' --interval=1
	refuses 2 "the report 'latency' has no stacks to show as svg" latency read -o times.svg
	refuses 2 'the script only prints' --runtime=user -e 'probe oneshot {}' --format=svg
	refuses 2 'pid names a process' profile -p 1234
	refuses 2 '-x and a program after .--. cannot' profile -x 1 -- true
	refuses 2 'such as 500us' latency read --slower-than=5
	refuses 2 'one event at a time' profile -e cycles,faults
	refuses 2 'cannot be used together' mem --hz=9 --period=9
	refuses 2 'function, object, process, line, thread, command, container or host' top --by=file
}

test_names_that_match_nothing() {
	use_fixtures fib regions
	refuses 1 "did you mean 'fib'" latency fob --runtime=user -c ./fib
	refuses 1 "did you mean 'nanosleep'" calls nanoslep --runtime=user -c ./fib
	refuses 1 "no function that matches 'zz\*' in '.*/fib' or its libraries" stat 'zz*' --runtime=user -c ./fib
	refuses 1 "did you mean 'vfs.write.return'" latency vfs.wirte --runtime=user -c ./fib
	refuses 1 "no code from 'other.c'" stat other.c:1-other.c:5 --runtime=user -c ./regions
	refuses 1 "did you mean 'page-faults'" profile -e page-fault --runtime=user -c ./fib
	refuses 1 'give a program with -c or -x' latency fib --runtime=user
}

test_a_function_of_a_library() {
	use_fixtures nap
	ask latency usleep -c './nap 1 3'
	holds 'length == 1 and .[0].count == 3 and (.[0].object | test("/libc[.]so"))'
}

test_nothing_to_report() {
	use_workload
	ask profile --hz=1 -c true
	expect_stdout
	expect_match stderr 'no samples: the target was asleep.*too short'
	ask_for xml profile --hz=1 -c true
	expect_match stdout '<profile .* samples="0">'
	for command in latency calls stat; do
		ask_for text $command nap -c './workload touch'
		expect_stdout
		expect_match stderr 'no call was seen'
	done
}

test_help_for_each_command() {
	local commands command

	run sonde help
	sonde --help | expect_stdout
	mapfile -t commands < <(sed -nE 's/^ +sonde ([a-z]+) .*/\1/p' stdout | sort)
	for command in "${commands[@]}"; do
		run sonde help "$command"
		expect_match stdout "^Usage: sonde $command"
		sonde "$command" --help | expect_stdout
	done
	expect_equal "$command" trace
	run sonde help top
	expect_match stdout '^  --interval='
	expect_no_match stdout 'slower-than'
	refuses 2 "there is no command 'tpo'" help tpo
}

test_a_program_after_dashes_meets_no_shell() {
	# shellcheck disable=SC2016 # nothing is to expand these
	local words=('' 'a b' '$HOME' '*' "it's" $'x\ny' '; true' '$(id)' --rows=1 "\\" '~')

	cp /usr/bin/printf 'A=b c'
	run sonde latency exit --runtime=user --no-calibration -o /dev/null -- './A=b c' '<%s>\n' "${words[@]}"
	expect_status 0
	printf '<%s>\n' "${words[@]}" | expect_stdout
}

test_habits_from_perf() {
	use_workload
	start ./workload split
	ask_for text profile -g --pid "$pid" -T 0.1
	expect_match stderr 'g is guru mode here.*--call-graph'
	finish
	run sonde profile --runtime=user -o cpu.svg -- ./workload split
	expect_status 0
	expect_match cpu.svg "^<text id=\"origin\".*>./workload split on $(uname -n), [0-9]{4}-[0-9]{2}-[0-9]{2} "
}

test_long_names_keep_the_columns() {
	local name

	use_workload
	name=start$(printf '\xe6\xbc\xa2%.0s' {1..60})finish
	objcopy --strip-debug --redefine-sym "one_part=$name" workload
	ask_for text profile -c './workload split'
	expect_match stdout '%  start.*\.\.\..*finish +workload$'
	expect_equal "$(grep -E ' workload$' stdout | while read -r; do LC_ALL=C.UTF-8 wc -L <<<"$REPLY"; done | sort -u | wc -l)" 1
}

test_text() {
	use_workload
	ask_for text latency nap --slower-than=1ms -c './workload rest'
	expect_match stdout '^nap\(\) took [0-9.]+ ms in workload \(pid'
	expect_match stdout ' : main\+0x'
	expect_match stdout '^count +min +mean +p50 +p90 +p99 +p99.9 +max$'
	expect_match stdout '^16.8 ms +33.6 ms +[0-9]+  @+$'
	ask_for text calls '*' --rows=2 -c './workload rest'
	expect_match stdout '^ +10 +[0-9]+ ms +[0-9]+ ms    nap$'
	expect_match stdout '^... and [0-9]+ more rows'
	ask_for text stat touch -c './workload touch'
	expect_match stdout '^page-faults +1024 +1024$'
	ask_for text mem -e faults -c './workload touch'
	expect_match stdout '^ +768 +[0-9.]+% +faults +large +touch at workload.c:[0-9]+ \(768\)$'
}

test_profile_by_line_object_and_process() {
	use_workload
	ask_for text profile --by=line --annotate --call-graph -c './workload split'
	expect_match stdout '%  workload.c:[0-9]+ +three_parts +workload$'
	expect_match stdout '^ +[0-9]+ +[0-9.]+% +[0-9]+ +COMPUTE\(3 \* steps\)$'
	expect_match stdout '% +split$'
	ask profile --by=object -c './workload rest'
	holds 'all(.function == "") and (map(.object) | length == (unique | length))'
	ask profile --by=process -c './workload rest & ./workload rest; wait'
	holds 'map(select(.process == "workload").pid) | unique | length == 2'
}

test_a_running_process() {
	[[ $EUID == 0 || ! -e /proc/sys/kernel/yama ]] || skip 'Yama may forbid attaching'
	use_fixtures threads
	./threads 3 100000000000 &
	ask profile -x $! -T 0.5 --call-graph
	holds 'row("work").total_samples > 20'
	ask calls hit -x $! -T 0.2
	holds '.[0].calls > 1000'
	target=$!
	start sonde latency hit --runtime=user -v --format=json -x "$target"
	eventually grep -q 'All probes are armed' stderr
	kill "$target"
	finish
	expect_status 0
}

# Each page fault is a sample, so the numbers do not depend on time. Without a dynamic linker there
# are so few that none is dropped, however late Sonde comes for them.
test_functions_without_symbols_stay_apart() {
	compile gcc thirds thirds.c -static-pie
	mapfile -t starts < <(nm thirds | sed -En 's/^0*(.*) t (one_third|two_thirds)$/\1/p')
	strip thirds
	ask profile --event=page-faults --period=1 -c ./thirds
	holds "row(\"[thirds+0x${starts[0]}]\").samples == 8" "row(\"[thirds+0x${starts[1]}]\").samples == 16"
}

test_odd_names_stay_text() {
	need xmllint
	use_odd_name
	ask profile -c ./odd
	expect_equal "$(jq -rs '.[0].function' stdout)" "$ODD"
	ask_for xml profile -c ./odd
	expect_equal "$(xmllint --xpath 'string(/profile/functions/function[1]/@name)' stdout)" "$ODD"
	expect_equal "$(xmllint --xpath 'sum(//path/@samples) = /profile/@samples' stdout)" true
	ask_for svg calls 'a<*' -c ./odd
	expect_equal "$(xmllint --xpath 'string(//*[@data-depth=1]//*[local-name()="text"])' stdout)" "$ODD"
	ask_for folded profile -c ./odd
	expect_match stdout '^\?\[1m:<"\?\?;_start;.*;main;a<b>"c"&d:]]></script> [0-9]+$'
	ask_for text profile --by=process -c ./odd
	expect_no_match stdout $'\033'
}

test_pprof_reads_it_back() {
	need go
	use_workload
	export GOPROXY=off GOCACHE=$PWD/go
	ask_for pprof profile -e cpu-clock -o cpu.pprof -c './workload split'
	go tool pprof -top cpu.pprof >top
	expect_match top '^Type: cpu-clock$'
	expect_match top ' [678][0-9][.0-9]*% +[0-9.]+m?s +[0-9.]+%  three_parts$'
	ask_for pprof calls main,nap -o calls.pprof -c './workload rest'
	go tool pprof -sample_index=calls -traces calls.pprof | tr -s ' \n' ' ' >traces
	expect_match traces ' 10 nap main '
}

test_flame_graph_zooms_and_searches() {
	need chromium
	use_workload
	ask_for svg calls main,nap,spin -c './workload rest'
	{
		sed '$d' stdout
		cat <<-'END'
			<script><![CDATA[
			const of = (name) => boxes.find((frame) => frame.name === name).group;
			const width = (name) => of(name).querySelector("rect").getBoundingClientRect().width;
			const seen = [width("spin") < width("all") / 1.2];
			of("spin").dispatchEvent(new MouseEvent("click"));
			seen.push(Math.abs(width("spin") - width("all")) < 1, width("nap") === 0);
			document.getElementById("reset").dispatchEvent(new MouseEvent("click"));
			field.value = "^(nap|main)$";
			field.dispatchEvent(new Event("input"));
			seen.push(width("nap") > 0, document.querySelectorAll(".found").length);
			document.getElementById("heading").textContent = "seen " + seen.join(" ");
			]]></script></svg>
		END
	} >graph.svg
	HOME=$PWD chromium --headless --no-sandbox --disable-gpu --disable-background-networking \
		--host-resolver-rules='MAP * ~NOTFOUND' --user-data-dir="$PWD/browser" \
		--dump-dom "file://$PWD/graph.svg" >page 2>browser.log
	expect_match page '>seen true true true true 2<'
	expect_match page '>Matched: 100.0%<'
}

test_top_prints_plain_lines_into_a_pipe() {
	use_workload
	ask_for text top --interval=0.2 -c './workload split'
	(($(grep -c '^[0-9]* samples\? of ' stdout) > 3)) || fail 'there are too few intervals'
	expect_match stdout '% +three_parts +workload$'
	expect_no_match stdout $'\033'
}

terminal() {
	tmux -S "$socket" "$@"
}

screen_shows() {
	terminal capture-pane -p >screen
	grep -Eq "$1" screen
}

screen_starts_with() {
	terminal capture-pane -p >screen
	grep -E 'one_part|three_parts' screen | head -n 1 | grep -q "$1"
}

test_top_in_a_terminal() {
	need tmux
	use_workload
	socket=$(mktemp -u)
	echo 'stty -g >before; sonde top --runtime=user --interval=0.3 -T 120 -c "while ./workload split; do :; done"
		echo "status $?"; stty -g >after; sleep 20' >session
	SHELL=/bin/sh terminal -f /dev/null new-session -d -x 100 -y 40 sh session
	eventually screen_starts_with three_parts
	terminal send-keys n
	eventually screen_starts_with one_part
	terminal send-keys p
	eventually screen_shows 'PID +COMMAND'
	terminal send-keys q
	eventually screen_shows '^status '
	expect_match screen '^status 0$'
	eventually test -s after
	terminal kill-server
	rm -f "$socket"
	cmp before after
}

test_top_after_ctrl_z() {
	need tmux
	use_workload
	socket=$(mktemp -u)
	terminal -f /dev/null new-session -d -x 100 -y 40 'exec sh -i'
	terminal send-keys 'stty -g >before; sonde top --runtime=user --interval=0.3 -T 120 -c "while ./workload split; do :; done"' Enter
	eventually screen_starts_with three_parts
	terminal send-keys C-z
	eventually screen_shows Stopped
	terminal send-keys 'stty -g >stopped; fg; echo "status $?"' Enter
	eventually test -s stopped
	terminal send-keys n
	eventually screen_starts_with one_part
	terminal send-keys q
	eventually screen_shows 'status 0$'
	terminal kill-server
	rm -f "$socket"
	cmp before stopped
}

test_doctor_measures() {
	run sonde doctor --measure --runtime=user
	expect_status 0
	expect_match stdout '^ok  latency +[0-9.]+ ms in a sleep, where [0-9.]+ to [0-9.]+ is right$'
	expect_match stdout '^ok  calls +[0-9.]+ ms blocked'
	expect_match stdout '^ok  calls +[0-9.]+ ms on the CPU'
	expect_match stdout '^ok  trace +10 calls'
	expect_match stdout '^ok  trace +[0-9.]+ ms of waits within them'
	expect_match stdout '^ok  profile +[678][0-9.]+% in an inlined function'
	expect_match stdout '^ok  profile +[0-9.]+ ms blocked, by --wall'
	expect_match stdout '^ok  stat +1024 page faults'
	expect_match stdout '^ok  mem +768 page faults'
	expect_match stdout '^ok  heap +4800 bytes leaked'
	expect_match stdout '^ok  locks +[0-9.]+ ms for a mutex'
}

# The workload's clocks run at half speed, so that the commands seem to double each time.
test_doctor_finds_fault_with_wrong_times() {
	compile gcc slow_clocks.so slow_clocks.c -D_GNU_SOURCE -shared -fPIC
	LD_LIBRARY_PATH=$PWD LD_PRELOAD=slow_clocks.so run sonde doctor --measure --runtime=user
	expect_status 1
	expect_match stdout '^no  latency +[0-9.]+ ms in a sleep'
	expect_match stdout '^no  calls +[0-9.]+ ms blocked'
	expect_match stdout '^ok  stat '
}

test_slow_calls_show_names_as_text() {
	local name=$'a\e[2Jb'

	compile gcc "$name" meant/ticks.c
	run sonde latency tick --runtime=user --no-calibration --slower-than=1ns -c "./'$name'"
	expect_status 0
	expect_match stdout 'outer'
	expect_no_match stdout $'\e'
}

test_a_run_that_fails_does_not_deny_the_calls() {
	local command

	compile gcc paths meant/paths.c -O1
	for command in latency calls; do
		run sonde "$command" left right --runtime=user -DMAXACTION=1 -c ./paths
		expect_status 1
		expect_no_match stderr 'no call was seen'
	done
	sonde latency left --runtime=user --slower-than=1ns -c ./paths 2>stderr | head -c 1 >/dev/null
	expect_no_match stderr 'no call was seen'
}
