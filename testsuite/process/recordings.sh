# SPDX-License-Identifier: GPL-2.0
# --record, and the scripts of the commands when they are run as anyone's.

# shellcheck source=testsuite/commands.sh
source "$SOURCE/testsuite/commands.sh"

setup() {
	build shop shop.c
}

# replays FORMAT COMMAND ARGUMENT...: the report is the same later, with the program and its source gone.
replays() {
	ask_for "$@" --record run.rec -o live -- ./shop
	test -s live
	expect_equal "$(stat -c %a run.rec)" 600
	mkdir away && mv shop shop.c away
	sonde report run.rec --format="$1" -o later 2>/dev/null
	mv away/* . && rmdir away
	cmp live later
}

test_a_report_from_a_recording_is_the_live_one() {
	local format

	need gcc
	cp "$SOURCE/testsuite/fixtures/shop.c" .
	gcc -O1 -g -pthread -o shop shop.c
	replays text profile --annotate --call-graph --by=line --rows=3
	expect_match live 'COMPUTE\(PRICE'
	replays json latency tax,price --interval=0.05 --slower-than=1ns --no-calibration
	replays svg calls sell,tax,price
	on_user_runtime || return 0
	for format in text json; do
		replays $format latency tax --slower-than=1ns
		replays $format top --interval=0.05
		replays $format stat tax --per-thread
		replays $format stat tax --each
		replays $format mem
	done
	for format in json folded svg pprof xml; do
		replays $format profile
		replays $format calls '*'
	done
}

test_threads_have_their_own_names_and_that_of_their_process() {
	ask profile --record run.rec --by=thread -- ./shop
	holds 'row("till").tid != row("packer").tid and row("till").pid == row("packer").pid'
	run sonde report run.rec --by=process --format=json
	holds 'row("shop").samples > 20' 'all(.process != "till" and .process != "packer")'
}

# same_shape FORMAT COMMAND ARGUMENT...: but for its numbers, the saved script gives what the command does.
same_shape() {
	ask_for "$@" -c ./shop
	tr -d '0-9.@ ' <stdout | sed -E 's/[num]?s//g' | sort -u >by_command
	ask_for "$@" --show-script -c ./shop
	sed 's/$/\r/' stdout >'saved script.stp'
	run sonde "$(by_runtime --runtime=user "--vm=${KERNEL-}")" --format="$1" 'saved script.stp' -c ./shop
	expect_status 0
	tr -d '0-9.@ ' <stdout | sed -E 's/[num]?s//g' | sort -u >by_script
	test -s by_script
	expect_file by_script <by_command
}

test_a_saved_script_keeps_its_report() {
	same_shape text stat tax --event=page-faults
	same_shape folded calls sell,tax,price
}

test_every_script_that_is_shown_has_its_formats_on_user() {
	local command what

	for command in latency:count calls:calls stat:calls profile:samples top:samples mem:samples; do
		what=(tax)
		[[ $command != *:samples ]] || what=()
		ask_for text "${command%:*}" "${what[@]}" --show-script -c ./shop
		expect_match stdout "sonde ${command%:*}"
		mv stdout script.stp
		run sonde --runtime=user script.stp -o out.json -c ./shop
		skip_if_perf_is_forbidden
		expect_status 0
		mv out.json stdout
		holds "length > 0 and all(.${command#*:} > 0)"
	done
}

test_an_edited_script_keeps_its_report_on_user() {
	ask_for text latency tax --show-script --no-calibration -c ./shop
	# shellcheck disable=SC2016 # it is the script's
	sed 's/in_target() ||/$order < 7 \&\& in_target() ||/' stdout >script.stp
	printf '%s' 'probe end { printf("function x in y: p50 %d\n", 1); printf("after %d ns\n", 5); @row("mine", n = 1) }' >>script.stp
	run sonde --runtime=user script.stp --format=json -c ./shop
	expect_status 0
	holds 'map(.type) == [null, "text", "text", "row"]' 'row("tax").count == 7'
}

test_a_recording_outlasts_a_kill_on_user() {
	start sonde --runtime=user --record run.rec -e 'probe timer.ms(1) { if (n++ < 3) println(n) } global n'
	eventually sh -c 'sonde report run.rec 2>/dev/null | grep -qx 3'
	kill -9 "$pid"
	finish
	run sonde report run.rec
	expect_status 0
	expect_stdout 1 2 3
	expect_stderr 'sonde: warning: run.rec was cut off; this is what it has up to there'
}

test_errors_and_losses_are_recorded_on_user() {
	local script='probe begin { println("a" . "bcdefghijklm"); warn("w") } probe timer.ms(1) { println(1 / n) } global n'

	run sonde --runtime=user -w -DMAXSTRINGLEN=8 --record run.rec -e "$script"
	expect_status 1
	expect_match stderr 'division by 0'
	expect_match stderr 'cut short'
	mv stdout live.out && mv stderr live.err
	run sonde report -w run.rec
	expect_stdout <live.out
	expect_stderr <live.err
	run sonde report run.rec --format=svg
	expect_status 1
	expect_match stderr 'the script only prints'
}

test_an_older_recording_is_replaced_only_by_a_run_on_user() {
	echo old >run.rec && chmod 666 run.rec && ln run.rec other
	run sonde --runtime=user --record run.rec -e 'probe begin {}' -c ./missing
	expect_status 1
	expect_equal "$(echo run.rec*) $(<run.rec)" 'run.rec old'
	sonde --runtime=user --record run.rec -e 'probe oneshot { println("new") }'
	expect_equal "$(stat -c %a run.rec) $(sonde report run.rec) $(<other)" '600 new old'
}

test_a_recording_that_cannot_be_written_ends_the_run_on_user() {
	run sonde --runtime=user --record /dev/full -e 'probe begin {}'
	expect_status 1
	expect_stderr 'sonde: error: cannot record to /dev/full: No space left on device'
	run sonde --runtime=user --record missing/run.rec -e 'probe begin { println("ran") }'
	expect_status 1
	expect_stdout </dev/null
}

test_output_that_compresses_very_well_is_read_back_on_user() {
	sonde --runtime=user --record run.rec -e 'probe oneshot { for (i = 0; i < 300000; i++) println("same") }' >live
	sonde report run.rec | cmp - live
}

test_a_recursion_of_any_depth_has_all_formats_on_user() {
	local format

	need gcc
	echo 'int down(int n) { return n ? down(n - 1) + 1 : 0; } int main(void) { return !down(70000); }' >down.c
	gcc -o down down.c
	ask calls down --record run.rec -- ./down
	holds 'row("down").calls == 70001'
	for format in text folded svg xml; do
		sonde report run.rec --format=$format | grep -c '\[deeper\]' >/dev/null
	done
	sonde report run.rec --format=xml | grep -q '<function name="down" .* calls="70001"'
	sonde report run.rec --format=pprof | gunzip -t
}

test_a_saved_module_has_its_report_and_its_script_on_user() {
	# shellcheck disable=SC2016 # it is the script's
	local script='probe oneshot { @report("table") @row("r", weight = $1) @row("r", weight = 2) }'

	cp "$(sonde --runtime=user -p4 -DMAXACTION=77 -e "$script" 5)" saved.so
	run sonde saved.so --format=folded
	expect_output 'r 7'
	objcopy --dump-section .sonde=manifest saved.so
	tr '\0' '\n' <manifest | grep -x -A 5 -e -D >recipe
	expect_file recipe -D MAXACTION=77 -e "$script" -- 5
}

# Nothing reads the output until the handlers have filled the buffer.
test_rows_arrive_whole_or_are_counted_on_user() {
	local lost

	need gcc jq
	echo 'void f(void) {} int main(void) { for (int i = 0; i < 100000; i++) f(); }' >many.c
	gcc -o many many.c
	sonde --runtime=user -s 1 -c './many; touch ended' -e 'probe process("./many").function("f") {
		@row("r", first = @ustack("0x1"), second = @ustack("0x2 0x3")) }' --format=json 2>stderr |
		{ eventually test -e ended && uniq -c >stdout; }
	lost=$(sed -n 's/^sonde: warning: \([0-9]*\) records of output dropped.*/\1/p' stderr)
	expect_equal "$(sed 's/^ *//' stdout)" "$((100000 - ${lost:-0})) "'{"type":"row","name":"r","values":{"first":[{"address":"0x1"}],"second":[{"address":"0x2"},{"address":"0x3"}]}}'
}

test_runs_at_different_rates_add_up_as_time_on_user() {
	ask profile --hz=997 --record often.rec -- ./shop
	ask profile --hz=97 --record seldom.rec -- ./shop
	sonde report often.rec seldom.rec --format=json | jq -s 'map(.events) | add' >expected
	sonde report often.rec seldom.rec --format=folded | awk '{ n += $NF } END { printf "%.0f\n", n }' >seen
	expect_file seen <expected
}

test_the_view_of_a_script_is_recorded_on_user() {
	sonde --runtime=user --rows=1 --record run.rec -e 'probe oneshot {
		@row("io", op = "a;b", to = "c", n = 1) @row("io", op = "a", to = "b;c", n = 1) @row("io", op = "a", errors = 1) }' >live
	expect_match live '1 more row'
	sonde report run.rec | cmp - live
	run sonde diff run.rec run.rec --format=json
	holds 'length == 3 and all(.before == .after)'
}

test_the_program_is_not_written_over_on_user() {
	run sonde profile --runtime=user --record shop -- ./shop
	expect_status 1
	expect_match stderr 'record would replace the program'
	./shop
	echo old >file && ln -s file link
	run sonde --runtime=user --record link -e 'probe begin {}' -c ./missing
	expect_file file old
	sonde --runtime=user --record link -e 'probe oneshot { println("new") }'
	expect_equal "$(stat -c %a file) $(sonde report file)" '600 new'
}

test_runs_of_an_edited_source_are_not_annotated_as_one_on_user() {
	local name

	need gcc
	for name in first second; do
		sed "s|COMPUTE(PRICE.*|& /* $name */|" "$SOURCE/testsuite/fixtures/shop.c" >shop.c
		gcc -O1 -g -pthread -o shop shop.c
		ask profile --record $name.rec -- ./shop
	done
	run sonde report first.rec second.rec --annotate
	expect_match stdout 'shop.c: .*the runs had different versions of the file$'
	expect_no_match stdout COMPUTE
}
