# SPDX-License-Identifier: GPL-2.0
# --remote on the user runtime, with a stand-in for ssh. guest/fleet.sh has the real one.
# shellcheck disable=SC2119 # expect_output reads here-documents

# shellcheck source=testsuite/fleet.sh
source "$SOURCE/testsuite/fleet.sh"

# Each host makes as many calls as its name says.
readonly WORK='./threads 1 $HOST'
readonly HIT='process("./threads").function("hit")'

setup() {
	use_stand_in
	use_fixtures threads
}

# start_waiting OPTION...: a run whose commands have started, and wait for the file named gate.
start_waiting() {
	start sonde --runtime=user "$@" -c 'echo $$ >$HOST.target; exec ./threads 1 $HOST gate'
	eventually grep -qs ready stdout stderr
}

test_counts_are_merged_exactly() {
	ask latency hit --remote={100,2000,30} -c "$WORK"
	holds 'length == 1' '.[0] | .count == 2130 and (.buckets | map(.count) | add) == 2130'
	ask latency hit --remote={100,2000,30} -c "$WORK" --by=host
	holds 'map([.host, .count]) == [["30", 30], ["100", 100], ["2000", 2000]]'
	ask calls hit --remote={100,30} -c "$WORK"
	holds 'row("hit").calls == 130'
	ask stat hit -e time --remote={100,30} -c "$WORK" --by=host
	holds 'map([.host, .calls]) == [["30", 30], ["100", 100]]'
	ask_for text latency hit --remote={100,30} -c "$WORK"
	expect_match stdout '^This covers 2 of 2 machines: 100, 30\.$'
	expect_equal "$(ls -A far)" ''
}

test_a_recording_keeps_the_machines() {
	use_workload
	ask profile --remote={a,b} --by=host --record all.rec -c './workload split'
	holds 'map(.host) | sort == ["a", "b"]'
	mv stdout live
	run sonde report all.rec --format=json
	expect_stdout <live
	run sonde report all.rec all.rec --by=function --format=json
	holds "map(.samples) | add == 2 * $(jq -s 'map(.samples) | add' live)" 'any(.object | endswith("/workload"))'
}

test_the_slow_machine_is_named() {
	use_fixtures nap
	ask_for text latency nap --remote={1,01,001,60} -c './nap $HOST 12'
	expect_match stdout '^60 stands out: nap has p[59]0 [0-9.]+ ms, and [0-9.]+ ms on the median machine$'
}

test_lines_carry_their_host() {
	trace --remote={a,ssh://me@b:2222} 'probe oneshot { print(remote_id()); print(" ", remote_uri(), "\nno end") }'
	sort -o stdout stdout
	expect_output 'a: 0 ssh://a' 'a: no end' 'me@b:2222: 1 ssh://me@b:2222' 'me@b:2222: no end'
	expect_file b.words -T -l me -p 2222 -- b
	trace --remote=a --format=json 'probe oneshot { @row("r", n = 1) }'
	expect_output '{"host":"a","type":"row","name":"r","values":{"n":1}}'
	trace --remote=a 'probe oneshot { println("alone") }'
	expect_output alone
}

# The two take turns, and leave a tenth of a second between their calls.
test_lines_come_in_time_order() {
	cat >turns <<-'EOF'
		for turn in 1 2 3; do
			until [ "$(cat turn)" = "$HOST" ]; do sleep 0.01; done
			./threads 1 1
			sleep 0.1
			[ "$HOST" = a ] && echo b >turn || echo a >turn
		done
	EOF
	echo b >turn
	trace --remote={a,b} -c 'sh turns' "probe $HIT { println(\"hit\") }"
	expect_output {b,a,b,a,b,a}': hit'
}

test_merge_adds_up_statistics_and_rows() {
	trace --remote={3,5} --merge -c "$WORK" "global s, n
		probe $HIT { s <<< 2; n[execname()]++ }
		probe end { print(@hist_linear(s, 2, 3, 1)); @row(\"hits\", kind = \"all\", n = @count(s)) }"
	expect_status 0
	expect_match stdout '^s$'
	expect_match stdout '^ +2 \|@+ +8$'
	expect_match stdout '^n\["threads"\]=8$'
	expect_match stdout '^ +2 +all +8$'
}

# The last takes long to arm. Each prints when it has, and when its command makes its call.
test_no_command_starts_before_all_are_armed() {
	trace --remote={a,b,c} -c './threads 1 1' "
		probe begin {
			for (i = 0; remote_id() == 2 && i < 5000000; i++) x += randint(2)
			println(gettimeofday_ns() + (x < 0), \" armed\")
		}
		probe $HIT { println(gettimeofday_ns(), \" hit\") }"
	expect_status 0
	expect_equal "$(sort -k 2n stdout | cut -d ' ' -f 3 | xargs)" 'armed armed armed hit hit hit'
}

test_machines_that_fail_are_named_and_the_others_go_on() {
	SONDE_REMOTE_PATIENCE=3 run sonde latency hit --runtime=user --remote={down,7,mute} -c "$WORK"
	expect_status 1
	expect_match stdout '^ +7 .* [num]?s$'
	expect_match stdout '^This covers 1 of 3 machines: 7\. Left out: down, mute\.$'
	expect_stderr 'down: sonde: error: cannot connect: ssh: connect to host down port 22: No route to host' \
		'mute: sonde: error: cannot connect: there has been no answer for 3 seconds'
}

test_what_all_machines_lack_is_said_once() {
	trace --remote={a,b,c,d} -c ./threads 'probe process.function("absent") {}'
	expect_status 1
	expect_equal "$(grep -c 'error: ' stderr)" 1
	expect_match stderr "^all machines: <input>:1:7: error: .*'absent'"
}

test_a_cut_stream_is_not_taken_for_whole() {
	start_waiting latency hit --remote={7,9} --format=json
	eventually test -s 7.target -a -s 9.target
	kill -KILL "$(<9.pid)"
	eventually is_gone "$(<9.target)"
	touch gate
	finish
	expect_status 1
	holds 'map(.count) == [7]'
	expect_match stderr '^9: sonde: error: the connection was lost$'
	expect_match stderr '^sonde: This covers 1 of 2 machines: 7\. Cut short: 9\.$'
}

test_a_machine_that_hangs_is_given_up() {
	SONDE_REMOTE_PATIENCE=3 start_waiting latency hit --remote={7,9} --format=json
	eventually test -s 7.target -a -s 9.target
	kill -STOP "$(<9.pid)"
	touch gate
	finish
	expect_status 1
	holds 'map(.count) == [7]'
	expect_match stderr '^9: sonde: error: the machine has said nothing for 3 seconds$'
}

test_a_killed_console_leaves_nothing() {
	start_waiting latency hit --remote={7,9}
	eventually test -s 7.target -a -s 9.target
	kill -KILL "$pid"
	for file in {7,9}.{pid,target}; do
		eventually is_gone "$(<"$file")"
	done
	expect_equal "$(ls -A far)" ''
}

test_an_interrupt_gives_the_report() {
	start sonde --runtime=user --remote={a,b} -e 'probe timer.ms(10) { if (!n++) println("on") } global n
		probe end { println("off") }'
	eventually grep -q 'a: on' stdout
	interrupt
	expect_status 0
	expect_equal "$(grep -c ': off$' stdout)" 2
}

test_a_list_as_people_save_it() {
	printf '\xef\xbb\xbf# the web servers\r\n\t-oProxyCommand=x  # odd\r\n\r\n[::1]:22\r\n$(touch${IFS}ran)\r\n[::1]:22' >'my list'
	trace '--remote=@my list' 'probe oneshot { println(remote_id()) }'
	sort -o stdout stdout
	expect_output '$(touch${IFS}ran): 2' '-oProxyCommand=x: 0' '[::1]:22: 1'
	expect_file ./-oProxyCommand=x.words -T -- -oProxyCommand=x
	[[ ! -e ran ]] || fail 'a name was run'
	printf 'a\nb:http\n' >bad
	trace --remote=@bad 'probe oneshot {}'
	expect_status 2
	expect_match stderr "^sonde: error: bad:2: 'b:http' names no machine: its port is not a number"
}

test_what_a_machine_sends_is_checked() {
	local seed

	for seed in 1 2 3 4 5 6; do
		{
			printf '\nsonde-remote 1\n'
			((seed % 2)) || printf '\0\0\0\0\x09\0\x03\0\0\0\0\0\0\x10\0\0'
			openssl enc -aes-128-ctr -K "$(printf %032d "$seed")" -iv "$(printf %032d 0)" </dev/zero 2>/dev/null | head -c 5000
		} >noise
		SONDE_SSH='cat noise #' trace --remote=a 'probe oneshot {}'
		expect_status 1
		expect_match stderr '^a: sonde: error: '
		expect_no_match stderr 'killed by signal'
	done
}

# It answers as kubectl does for two nodes, and notes what it is asked.
use_kubectl_stand_in() {
	cat >kubectl <<-'EOF'
		#!/bin/bash
		echo "$*" >>asked
		case $1 in
		get) printf 'Warning: old\nsonde> node1\nsonde> node2\n' ;;
		create) cat >pods ;;
		exec) exec "$BUILD/sonde-remote" ;;
		delete) touch deleted ;;
		esac
	EOF
	chmod +x kubectl
	export SONDE_KUBECTL=./kubectl
}

test_pods_are_deleted_even_if_the_console_is_killed() {
	use_kubectl_stand_in
	start sonde --runtime=user --remote=k8s:nodes/role=web -T 1000 -e 'probe begin { println(remote_uri()) }'
	eventually grep -q 'node2: k8s:nodes/node2' stdout
	expect_match asked '^get nodes --selector=role=web '
	expect_equal "$(jq -cs 'map(.spec | [.nodeName, .activeDeadlineSeconds])' pods)" '[["node1",1900],["node2",1900]]'
	[[ ! -e deleted ]] || fail 'the pods have gone early'
	kill -KILL "$pid"
	eventually test -e deleted
	expect_match asked "^delete pods --selector=sonde-run=$(jq -rs '.[0].metadata.labels[]' pods) "
}

test_sudo_is_asked_for_no_password() {
	mkdir bin
	printf '%s\n' '#!/bin/sh' 'echo "got $1" >asked; shift; exec "$@"' >bin/sudo
	chmod +x bin/sudo
	PATH=$PWD/bin:$PATH ask latency hit --sudo --remote=100 -c "$WORK"
	holds '.[0].count == 100'
	expect_file asked 'got -n'
}
