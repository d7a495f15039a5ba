# SPDX-License-Identifier: GPL-2.0
# The options of SystemTap 5.6's stap(1) and staprun(8), under those names.
# shellcheck disable=SC2016 # scripts have dollars of their own

# shellcheck source=testsuite/fleet.sh
source "$SOURCE/testsuite/fleet.sh"

readonly HELLO='probe oneshot { println("hello") }'

setup() {
	mkdir bin
	ln -s "$BUILD/sonde" bin/stap
	ln -s "$BUILD/sonde" bin/staprun
	ln -s "$SOURCE/cli/stap-merge" bin
	PATH=$PWD/bin:$PATH
	unset "${!SYSTEMTAP_@}"
	export SONDE_RUNTIMES=user SYSTEMTAP_DIR=$PWD/home XDG_DATA_DIRS=$PWD/share TMPDIR=$PWD
}

# go_through PROGRAM ARGUMENT...: takes rows of "OPTIONS | REGEX", and gives the arguments after the
# options. Some line of stdout must match. After a !, the options must be refused with such a remedy,
# and the manual must list them.
go_through() {
	local options expected first

	while IFS='|' read -r options expected; do
		echo "$1 $options"
		expected=${expected# } first=${options%%[ =]*}
		eval "run $1 $options" '"${@:2}"' </dev/null
		if [[ $expected == !* ]]; then
			expect_status 2
			expect_stdout </dev/null
			expect_match stderr "^  help: .*${expected#!}"
			expect_match "$SOURCE/docs/systemtap.md" "^\|[^|]*\`(staprun )?$first(\`|=)"
		else
			expect_status 0
			expect_match stdout "$expected"
		fi
	done
}

test_each_option_of_stap() {
	go_through stap -e "$HELLO" <<-'EOF'
		-h | ^Usage:
		--help | ^Usage:
		-V | ^Sonde translator/driver \(version [0-9]+\.[0-9]+/
		--version | \(version [0-9]
		-p 1 | ^probe oneshot
		-v | ^hello$
		--vp 00004 | ^hello$
		-k | ^hello$
		-g | ^hello$
		-P | ^hello$
		-u | ^hello$
		-w | ^hello$
		-W | ^hello$
		-b -o /dev/stdout | ^hello$
		-i | !-p2
		--interactive | !-p2
		-t | hits: 1,
		-s 2 | ^hello$
		-I bin | ^hello$
		-D MAXACTION=500 | ^hello$
		-B CONFIG_DEBUG_INFO=y | ^hello$
		-B -g | ^hello$
		--debug | ^hello$
		-a "$(uname -m)" | ^hello$
		-a vax | !leave it out
		--modinfo a=b | ^hello$
		-G g=7 -E 'global g probe end { println(g) }' | ^7$
		-R /usr/share/systemtap/runtime | !leave the option out
		-m hello --dyninst -p4 | ^hello.so$
		-d /bin/sh -d kernel | ^hello$
		--ldd | ^hello$
		--all-modules | ^hello$
		-o /dev/stdout | ^hello$
		-c true | ^hello$
		-x $$ -p2 | ^# probes$
		-S 1,2 -o rotated -p2 | ^# probes$
		-T 100 | ^hello$
		--skip-badvars | ^hello$
		--prologue-searching | ^hello$
		--prologue-searching=never | ^hello$
		--suppress-handler-errors | ^hello$
		--compatible 2.0 | ^hello$
		--check-version | ^hello$
		--color | ^hello$
		--colour=never | ^hello$
		--disable-cache | ^hello$
		--poison-cache | ^hello$
		--privilege=stapdev | ^hello$
		--privilege=stapsys | !--runtime=user
		--privilege | !--runtime=user
		--unprivileged | !--runtime=user
		--semantic-keep-going | !leave the option out
		--use-server | !--remote
		--use-server=builder:5000 | !--remote
		--use-server-on-error | !--remote
		--use-server-on-error=no | ^hello$
		--list-servers=all | !--remote
		--trust-servers=ssl | !--remote
		--sign-module | ^hello$
		--remote direct:// | !ssh://
		--remote libvirt://domain | !ssh://
		--remote unix:socket | !ssh://
		--remote-prefix | ^hello$
		--download-debuginfo=no | ^hello$
		--download-debuginfo=ask | !yes, no
		--rlimit-as=1000000000000 | ^hello$
		--rlimit-cpu=100 | ^hello$
		--rlimit-nproc=1000000 | ^hello$
		--rlimit-stack=8000000 | ^hello$
		--rlimit-fsize=100000000000 | ^hello$
		--sysroot=/ | ^hello$
		--sysenv=PATH=/bin -p2 | ^# probes$
		-g --suppress-time-limits | ^hello$
		--runtime=dyninst | ^hello$
		--dyninst | ^hello$
		--save-uprobes | ^hello$
		--target-namespaces=$$ | ^hello$
		--monitor | !-t reports
		--monitor=2 | !-t reports
		--no-global-var-display | ^hello$
		--build-as=nobody | !-p4 -m
	EOF
	go_through stap <<-'EOF'
		-l 'begi*' | ^begin$
		-L 'onesh*' | ^oneshot
		--dump-probe-types | ^timer\.ms\(number\)\.randomize\(number\)$
		--dump-probe-aliases | ^syscall\.read = kernel\.syscall\("read"\)
		--dump-functions | ^substr:string \([a-z]+:string, [a-z]+:long, [a-z]+:long\)$
		--example | ^off-cpu +What do threads wait for when they are not running\?$
		--bpf -r "$(uname -r)" -p1 -e 'probe begin { println(%( runtime == "bpf" %? 12 %: 34 %)) }' | 12
		--runtime=kernel -p1 -e 'probe begin { println(%( runtime == "kernel" %? 12 %: 34 %)) }' | 12
	EOF
	expect_equal "$(stap - <<<"$HELLO")" hello
}

test_each_option_of_staprun() {
	stap --dyninst -p4 -m show -e 'global word = "hello" probe oneshot {
		println(word); println(remote_id(), " ", remote_uri()); println(target() ? "aimed" : "") }' >built
	go_through staprun show.so <<-'EOF'
		-h | ^  -b MIB +buffer
		-V | \(version [0-9]
		-v | ^hello$
		-w | ^hello$
		-u | ^hello$
		-c true | ^aimed$
		-N $$ | ^hello$
		-o /dev/stdout | ^hello$
		-b 2 | ^hello$
		-C never | ^hello$
		-M 1 | !-t reports
		-R | ^hello$
		-r 3:ssh://far | ^3 ssh://far$
		-T 500 | ^hello$
	EOF
	start sleep 1000
	expect_equal "$(staprun -x "$pid" show.so | tail -n 1)" aimed
	kill "$pid"
	staprun show.so word=other -S 1,2 -o out.json
	expect_file out.json.0 other '-1 ' ''
}

test_staprun_detaches_and_attaches() {
	name=stap_$$_$RANDOM
	trap '[[ $? == 0 ]] || explain_failure "$PWD"; staprun -d "$name*"' EXIT
	stap --dyninst -p4 -m "$name" -e 'probe begin { println("begin") } probe end { println("end") }' >built
	staprun -L "$name.so"
	start staprun -A -C never "$name"
	eventually grep -qs begin stdout
	interrupt
	expect_status 0
	expect_stdout begin end

	staprun -D -o log "$name.so" >keeper
	expect_match keeper '^[0-9]+$'
	run staprun -A -D "$name"
	expect_status 2
	staprun -d "$name"
	expect_file log begin end

	stap --detach="$name" -F -b -o bulk -e 'probe end { println("end") }'
	staprun -d "$name"
	expect_file bulk_cpu0 end
}

# staprun's -T is no time limit, though stap's is.
test_the_letters_of_staprun_are_its_own() {
	stap --dyninst -p4 -m slow -e 'probe timer.ms(1100) { println("late"); exit() }' >built
	expect_equal "$(staprun -T 1 slow.so)" late
	run staprun -b 5000 slow.so
	expect_stderr "sonde: error: -b takes a number from 1 to 1024, not '5000'"
	run staprun -e "$HELLO"
	expect_stderr 'sonde: error: unknown option -e' '  help: staprun -h lists the options'
	run staprun absent
	expect_status 2
	expect_match stderr "no module /lib/modules/$(uname -r)/systemtap/absent.ko"
	echo "$HELLO" >hello.stp
	run staprun ./hello.stp
	expect_match stderr 'is not a module'
	run staprun
	expect_match stderr 'no module is given'
}

test_wrong_values() {
	local option

	for option in --vp=123456 --vp=x --color=blue --prologue-searching=x -Bx --modinfo=x --modinfo=name=x \
		--rlimit-cpu=-1 --rlimit-as=1x --sysroot=absent --sysenv==x --download-debuginfo=0 --dump-functions --example; do
		run stap -e "$HELLO" "$option"
		expect_status 2
		expect_match stderr '^sonde: error: '
	done
}

test_a_script_names_stap_and_is_no_command() {
	printf '%s\n' '#!/usr/bin/env stap' 'probe oneshot { println(@1) }' >trace
	chmod +x trace
	expect_equal "$(./trace one)" one
	expect_equal "$(stap trace two)" two
	stap -o out.json trace three
	expect_file out.json three
}

test_only_stap_reads_the_file_of_options() {
	local script='global n probe oneshot { println(n) }'

	mkdir home
	printf '%s\n' '# -G n=1' '-G  n=2 # -Z' '-w' >home/rc
	expect_equal "$(stap -e "$script")" 2
	expect_equal "$(stap -G n=3 -e "$script")" 3
	expect_equal "$(sonde -w -e "$script")" 0
	SYSTEMTAP_RELEASE=./absent run stap -e "$script"
	expect_match stderr 'absent'
}

test_bulk_output_can_be_merged() {
	stap -b -e "$HELLO"
	expect_equal "$(stap-merge stpd_cpu*)" hello
	stap -b -o out -e "$HELLO"
	echo ten >out_0.10
	echo two >out_0.2
	stap-merge -o all out_*
	expect_file all hello two ten
	run stap-merge -o all all
	expect_status 2
	expect_file all hello two ten
}

test_each_pass_has_its_verbosity() {
	run stap --vp 0101 -e "$HELLO"
	expect_equal "$(grep -o '^Pass .' stderr | xargs)" 'Pass 2 Pass 4'
}

test_colors() {
	local script='probe oneshot { warn("w"); error("e") }' e=$'\e'

	run stap --color -e 'probe begin { absent() }'
	expect_match stderr "^<input>:1:15: $e\[01;31merror$e\[m: unknown function"
	SYSTEMTAP_COLORS=error=35:warning=4:caret=1 run stap --color=always -e "$script"
	expect_match stderr "^$e\[4mWARNING$e\[m: w$"
	expect_match stderr "$e\[35merror$e\[m: e$"
	SYSTEMTAP_COLORS='error=35:warning=m' run stap --color -e "$script"
	expect_no_match stderr "$e"
	run stap -e "$script"
	expect_no_match stderr "$e"
	run stap --color --record kept -e "$script"
	run sonde report kept
	expect_match stderr ' error: e$'
	use_stand_in
	run stap --color --remote=a -e 'probe begin { absent() }'
	expect_match stderr " $e\[01;31merror$e\[m: unknown function"
}

test_limits_reach_the_command() {
	run stap --rlimit-cpu=77 --rlimit-stack=4194304 -c "sh -c 'ulimit -t; ulimit -s'" -e 'probe begin { next }'
	expect_stdout 77 4096
}

test_macros_and_flags_reach_the_compiler() {
	local script='function f:long() %{ STAP_RETVALUE = WANTED; %} probe oneshot { println(f()) }'

	run stap -g -DWANTED=41 -DIDLE -e "$script"
	expect_stdout 41
	expect_stderr 'sonde: warning: -D IDLE is not a limit, and has no effect; --help lists the limits'
	expect_equal "$(stap -g -B -DWANTED=42 -e "$script")" 42
	expect_equal "$(stap -g -B -DWANTED=43 -e "$script")" 43
	stap --debug -e "$HELLO"
	readelf -S sonde-kept-*/*.so >sections
	expect_match sections debug_info
}

test_the_cache_is_cleaned() {
	private_cache
	stap -e "$HELLO"
	stap --clean-cache
	ls -d cache/module-*
	SONDE_CACHE_SIZE=1K stap --clean-cache
	expect_equal "$(find cache -mindepth 1 -type d)" ''
}

test_lines_carry_a_number_or_nothing() {
	local script='probe oneshot { println(remote_uri()) }'

	use_stand_in
	expect_equal "$(stap --remote={a,b} -e "$script" | sort | xargs)" 'ssh://a ssh://b'
	expect_equal "$(stap --remote={a,b} --remote-prefix -e "$script" | sort | xargs)" '0: ssh://a 1: ssh://b'
}

test_debuginfo_is_downloaded_or_found() {
	local id point='process("./t").statement("main@t.c:1")'

	need debuginfod-find
	echo 'int main(void) { return 0; }' >t.c
	gcc -g -Wl,--build-id -o t t.c
	id=$(readelf -n t | sed -n 's/.*Build ID: //p')
	mkdir -p "server/buildid/$id" "debug/.build-id/${id:0:2}"
	objcopy --only-keep-debug t "server/buildid/$id/debuginfo"
	cp "server/buildid/$id/debuginfo" "debug/.build-id/${id:0:2}/${id:2}.debug"
	strip -g t
	unset DEBUGINFOD_URLS
	run stap -l "$point"
	expect_status 1
	SYSTEMTAP_DEBUGINFO_PATH=+:.debug:$PWD/debug stap -l "$point"
	DEBUGINFOD_URLS=file://$PWD/server DEBUGINFOD_CACHE_PATH=$PWD/fetched stap --download-debuginfo=100 -l "$point"
}

# The tree's links are absolute, and lead nowhere on this machine.
test_a_sysroot_stands_for_the_machine() {
	local root="$PWD/a [root]"

	mkdir -p "$root"/{opt/v1/lib,usr/tools}
	ln -s /opt/v1 "$root/opt/now"
	ln -s ../../../../opt/now/app "$root/usr/tools/app"
	ln -s loop "$root/loop"
	echo 'int helper(int n) { return n; }' >lib.c
	echo 'int helper(int); int main(void) { return helper(0); }' >app.c
	gcc -g -shared -fPIC -o "$root/opt/v1/lib/libhelp.so" lib.c
	gcc -g -o "$root/opt/v1/app" app.c -L"$root/opt/v1/lib" -lhelp

	go_through stap --sysroot="$root" <<-'EOF'
		-l 'process("/opt/now/app").function("main")' | ^process\("/opt/v1/app"\)\.function\("main@
		-l 'process("/opt/now/a*").function("main")' | ^process\("/opt/v1/app"\)
		--sysenv=PATH=/usr/tools -l 'process("app").function("main")' | ^process\("/opt/v1/app"\)
		--sysenv=LD_LIBRARY_PATH=/opt/now/lib -L 'process("/opt/v1/app").library("libhelp*").function("helper")' | /opt/v1/lib/libhelp.so.* \$n:int
		-p2 -e 'probe begin { println(@cast(0, "timeval", "<sys/time.h>")->tv_usec) }' | ^# probes$
	EOF
	stap --sysenv=A=b -l 'process("./a [root]/opt/v1/app").function("main")'
	for path in /bin/sh /loop; do
		run stap --sysroot="$root" -l "process(\"$path\").function(\"*\")"
		expect_status 1
	done
	run stap --sysroot="$root" -e "$HELLO"
	expect_status 1
	expect_match stderr 'help: add -p4'
}

test_a_module_of_a_sysroot_runs_where_its_files_belong() {
	mkdir -p "root$PWD"
	cp "$FIXTURES/fib" "root$PWD"
	stap --sysroot=root --dyninst -p4 -m count -e "global n probe process(\"$PWD/fib\").function(\"fib\") { n++ }" >built
	cp "root$PWD/fib" .
	run staprun count.so -c ./fib
	expect_match stdout '^n=1973$'
}

test_examples_are_found_by_name() {
	cp "$FIXTURES/fib" .
	run sonde --example function-latency 'process.function("fib")' -c ./fib
	expect_match stdout '^fib: 1973 calls, '
	expect_equal "$(sonde --example=signals.stp -p1)" "$(sonde "$SOURCE/examples/signals.stp" -p1)"
	run sonde --example signal
	expect_status 2
	expect_stderr "sonde: error: there is no example 'signal'" "  help: did you mean 'signals'?"
	sonde --example >listed
	expect_equal "$(grep -c '^[a-z0-9-]*  *[A-Z].*?$' listed)" "$(find "$SOURCE/examples" -maxdepth 1 -name '*.stp' | wc -l)"

	mkdir -p share/systemtap/examples/general
	echo "$HELLO" | tee share/systemtap/examples/general/{signals,greet}.stp
	expect_equal "$(stap --example signals.stp)" hello
	expect_equal "$(sonde --example general/greet)" hello
	expect_equal "$(sonde --example signals -p1)" "$(sonde "$SOURCE/examples/signals.stp" -p1)"
}
