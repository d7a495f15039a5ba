# SPDX-License-Identifier: GPL-2.0
# The names of generated code: from map files and jitdumps, and in node and Java.

# shellcheck source=testsuite/fleet.sh
source "$SOURCE/testsuite/fleet.sh"

readonly MARKS='probe process("./generator").function("mark") { print_ubacktrace() }'
# A step that waits until Sonde has printed so many stacks, and one that notes where the map is.
seen() {
	echo "'sh:until [ \$(grep -c frames stdout) -ge $1 ]; do sleep 0.05; done'"
}
readonly NOTE_MAP="'sh:echo \$MAP >map-path'"

# generate STEP...: runs the fixture, and leaves the name of each generated frame in $names.
generate() {
	[[ -e generator ]] || build generator generator_x86_64.c
	trace --format=json ${REMOTE:+"--remote=$REMOTE"} -c "./generator $NOTE_MAP $*" "$MARKS"
	rm -f -- "$(<map-path)"
	expect_status 0
	names=$(jq -r '.frames[1] | .function // .object // "?"' stdout | xargs)
}

test_code_that_is_replaced_never_gets_the_old_name() {
	generate map:0:first call:0 "$(seen 1)" map:0:second call:0 "$(seen 2)" call:0 call:1
	[[ $names =~ ^first\ (second|\[jit\])\ second\ \?$ ]] || fail "the names are: $names"
	expect_stderr
}

test_a_map_that_is_written_anew() {
	generate map:0:first call:0 "$(seen 1)" "'sh:: >\$MAP'" map:1:a_longer_name map:0:first call:1 call:0
	expect_equal "$names" 'first a_longer_name first'
	generate map:0:first call:0 "$(seen 1)" "'sh:rm \$MAP'" map:1:in_a_new_file call:1
	expect_equal "$names" 'first in_a_new_file'
}

test_a_map_with_crlf_and_no_last_newline() {
	generate map:0:first map:1:second "'sh:sed \"1s/\$/\r/\" \$MAP | head -c -1 >new; cat new >\$MAP'" call:0 call:1
	expect_equal "$names" 'first second'
	expect_stderr
}

test_a_jitdump_tells_when_code_was_loaded_and_moved() {
	generate load:0:first call:0 load:0:second call:0 load:1:third call:1 move:1 call:1 "$(seen 4)"
	expect_equal "$names" 'first second third second'
	holds 'all(.frames[1] | .file == .function + ".src" and .line == 7)' 'all(.frames[2].function == "enter")'
	expect_stderr
}

test_stacks_that_were_kept_as_strings() {
	build generator generator_x86_64.c
	trace --format=json -c "./generator $NOTE_MAP map:0:kept map:1:old call:0 call:1 map:1:new" '
		global stacks, count
		probe process.function("mark") { stacks[count++] = ubacktrace() }
		probe end { foreach (i+ in stacks) print_ustack(stacks[i]) }'
	rm -- "$(<map-path)"
	holds 'map(.frames[1] | [.function, .object]) == [["kept", "[jit]"], [null, "[jit]"]]'
}

test_a_process_with_its_own_namespaces() {
	local apart="unshare -Urmpf --mount-proc sh -c 'mount -t tmpfs none /tmp && exec \"\$@\"' sh"

	unshare -Urmpf --mount-proc true || skip 'namespaces cannot be made here'
	build generator generator_x86_64.c
	trace --format=json -c "$apart ./generator map:0:inside call:0 $(seen 1) map:1:last call:1" "$MARKS"
	holds 'map(.frames[1].function) == ["inside", "last"]'
}

test_a_remote_machine() {
	use_stand_in
	REMOTE=there generate map:0:mapped load:1:dumped call:0 call:1 "$(seen 2)"
	expect_equal "$names" 'mapped dumped'
}

# planted COMMAND REASON: the command makes a map out of the file named map, and that is refused.
planted() {
	generate "'sh:echo 1000 fffffff planted >map && $1'" call:0 "$(seen 1)"
	expect_match stderr "^sonde: warning: /tmp/perf-[0-9]+.map of process [0-9]+ is not read: $2"
	rm -f map
}

test_a_map_that_another_user_could_have_written() {
	planted 'ln -s "$PWD/map" $MAP' 'it is a symbolic link'
	planted 'mkfifo $MAP' 'it is not a regular file'
	planted 'umask 0 && cat map >$MAP' 'other users can write to it'
	((EUID == 0)) || return 0
	planted 'cp map $MAP.new && chown 65534 $MAP.new && mv $MAP.new $MAP' 'it belongs to user 65534'
	planted 'cp map $MAP.new && chgrp 65534 $MAP.new && chmod g+w $MAP.new && mv $MAP.new $MAP' 'other users'
}

test_a_map_of_an_earlier_process_is_ignored() {
	generate "'sh:echo stale >\$MAP.new && touch -d 2001-01-01 \$MAP.new && mv \$MAP.new \$MAP'" call:0
	expect_equal "$names" '?'
	expect_stderr
}

test_malformed_files_are_reported() {
	generate map:0:good "'sh:echo nonsense >>\$MAP'" map:1:better call:0 call:1
	expect_equal "$names" 'good better'
	expect_match stderr '^sonde: warning: the perf map of process [0-9]+ has 1 malformed line, from line 2 on'
	generate load:0:good call:0 "$(seen 1)" junk load:0:other call:0 "$(seen 2)" call:0
	[[ $names == 'good ? ?' ]] || fail "the names are: $names"
	expect_match stderr '^sonde: warning: the jitdump of process [0-9]+ is malformed at byte [0-9]+'
}

test_only_the_end_of_a_huge_map_is_read() {
	generate "'sh:truncate -s 100G \$MAP && echo >>\$MAP'" map:0:newest call:0
	expect_equal "$names" newest
	expect_match stderr 'has more than 64 MiB, so only its end is read$'
}

use_node() {
	need node
	cp "$SOURCE/testsuite/fixtures/shares.js" .
}

use_java() {
	need java javac
	javac -J-XX:TieredStopAtLevel=1 -d . "$SOURCE/testsuite/fixtures/Shares.java"
	java -XX:+UnlockDiagnosticVMOptions -XX:+PrintFlagsFinal -version 2>&1 | grep DumpPerfMapAtExit ||
		skip 'this Java writes no map'
}

# The process that said in a file that it was ready has left nothing in /tmp or here.
expect_no_files_of() {
	local id

	id=$(sed -n 's/.*ready //p' "$1")
	[[ -n $id ]] || fail 'the program has not run'
	expect_equal "$(compgen -G "/tmp/perf-$id.*" || compgen -G "/tmp/.attach_pid$id" || compgen -G 'isolate*')" ''
}

test_node_needs_no_flags() {
	local command

	use_node
	printf '#!/bin/sh\nnode shares.js\ncommand -v node >found\n' >start
	chmod +x start
	for command in 'node shares.js' ./start; do
		ask_for folded profile -e cpu-clock:u -c "$command"
		expect_match stderr '^sonde: node gets --perf-basic-prof '
		expect_no_match stderr 'warning: .*process'
		expect_match stdout ';node::Start;.*;rounds \(shares.js:9:16\);most \(shares.js:5:14\) [0-9]+$'
		expect_no_files_of stderr
	done
	[[ ! -e $(<found) ]] || fail "$(<found) is left"
}

test_node_does_not_see_its_flags() {
	use_node
	cat >parent.js <<-'END'
		console.log(process.execArgv);
		new (require('worker_threads').Worker)('', { eval: true, execArgv: process.execArgv })
			.on('exit', () => require('child_process').fork('shares.js'));
	END
	ask_for folded profile -e cpu-clock:u -c 'node --no-warnings parent.js'
	expect_match stderr "^\[ '--no-warnings' \]$"
	expect_match stdout ';most \(shares.js:5:14\) [0-9]+$'
}

test_a_running_node_without_the_flag() {
	use_node
	node shares.js gate >said &
	eventually grep -qs ready said
	ask profile -x $! -T 0.3
	touch gate
	expect_stderr "sonde: warning: the JavaScript of process $! has no names; start node with --perf-basic-prof --interpreted-frames-native-stack"
}

test_java_needs_no_flags_even_on_another_machine() {
	use_java
	use_stand_in
	ask_for folded profile --remote=there -e cpu-clock:u -c 'java Shares'
	expect_match stderr 'Java gets -XX:\+PreserveFramePointer '
	expect_no_match stderr 'warning: .*process'
	expect_match stdout ';JavaMain;.*;int Shares\$Most.applyAsInt\(int\) [0-9]+$'
	expect_no_files_of stderr
}

# visit_java OPTION...: profiles a JVM that is running, which must print nothing because of that.
visit_java() {
	local jvm

	rm -f gate
	java "$@" Shares gate >said &
	jvm=$!
	eventually grep -qs 'ready [0-9]' said
	ask_for folded profile -e cpu-clock:u -x "$jvm" -T 0.5
	touch gate
	wait "$jvm"
	expect_file said "ready $jvm"
	expect_no_files_of said
}

test_a_running_jvm_is_asked() {
	use_java
	visit_java
	expect_match stdout '^java;\[truncated\];int Shares\$Most.applyAsInt\(int\) [0-9]+$'
	expect_match stderr 'has no callers; start it with -XX:\+PreserveFramePointer$'
	echo +DisableAttachMechanism >flags
	visit_java -XX:Flags=flags
	expect_match stderr 'cannot be asked for the names of its code: it runs with -XX:\+DisableAttachMechanism$'
	visit_java -XX:Flags=flags -XX:-UsePerfData
	expect_match stderr 'cannot be asked for the names of its code: it has options from a file'
}

# agree_with_perf COMMAND NAME...: both sample one run, whose map is the command's own.
agree_with_perf() {
	local id name

	need perf
	perf record -q -N -e cpu-clock:u -o trial.data true || skip 'perf events are forbidden'
	run perf record -q -N -e cpu-clock:u -F 997 -o perf.data -- \
		sonde profile --runtime=user -e cpu-clock:u --format=json -c "$1"
	id=$(sed -n 's/^ready //p' stderr)
	perf script -i perf.data --pid "$id" -F ip,sym >theirs
	rm "/tmp/perf-$id.map"
	expect_status 0
	for name in "${@:2}"; do
		holds "(map(.samples) | add) as \$all | map(select(.function | contains(\"$name\")).samples) |
			add / \$all - $(grep -cF "$name" theirs) / $(wc -l <theirs) | within(-0.06; 0.06)"
	done
	holds ".[0].function | contains(\"$2\")" ".[1].function | contains(\"$3\")"
}

test_node_agrees_with_perf() {
	use_node
	agree_with_perf 'node --perf-basic-prof shares.js' 'most ' 'some ' 'least '
}

test_java_agrees_with_perf() {
	use_java
	agree_with_perf 'java -XX:+DumpPerfMapAtExit Shares' Most.apply Some.apply Least.apply
}
