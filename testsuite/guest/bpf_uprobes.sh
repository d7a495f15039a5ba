# SPDX-License-Identifier: GPL-2.0
# What is peculiar to probes in programs on BPF.
# needs-bpf: the module has other limits
# shellcheck disable=SC2016

# shellcheck source=testsuite/probing.sh
source "$SOURCE/testsuite/probing.sh"

build_plain() {
	compile gcc plain plain.c -D_GNU_SOURCE "$@"
}

test_a_leap_is_followed_where_nothing_unwinds() {
	build_plain
	trace -c './plain leaps' 'global sum, pids
		probe process.function("through").return { sum += $return - @entry($number) }
		probe process.plt("getpid").return { pids += $return == pid() }'
	expect_output sum=10 pids=10
}

test_a_leap_is_refused_where_something_may() {
	local script='probe process("./plain").function("through").return { next }'

	build_plain -Wl,-u,backtrace
	run translate -p2 -e "$script"
	expect_status 1
	expect_match stderr "'through' cannot be probed: .* cannot put that back .*uses backtrace\(\)"
	translate -g -p2 -e "$script" >/dev/null
	build_plain -shared -fPIC
	run translate -p2 -e "$script"
	expect_status 1
	expect_match stderr 'any program may use a library'
	translate -p2 -e "${script/through/release}" >/dev/null
}

test_a_vector_register_is_refused() {
	build_plain
	run translate -p2 -e 'probe process("./plain").function("weigh") { println($load->share) }'
	expect_status 1
	expect_match stderr 'error: .*vector register, which the bpf runtime cannot read'
	trace -c './plain vectors' 'probe process.function("weigh") { println($load->count) }'
	expect_output 3
}

test_a_semaphore_is_raised_or_refused() {
	compile gcc guarded meant/guarded.c
	trace -c ./guarded 'probe process.mark("hit") { println($arg1) }'
	expect_output 9
	need ld.lld
	compile gcc guarded meant/guarded.c -fuse-ld=lld
	run translate -p2 -e 'probe process("./guarded").mark("hit") { next }'
	expect_status 1
	expect_match stderr 'help: link it with -Wl,-z,separate-loadable-segments'
	compile gcc guarded meant/guarded.c -fuse-ld=lld -Wl,-z,separate-loadable-segments
	trace -c ./guarded 'probe process.mark("hit") { println($arg1) }'
	expect_output 9
}

test_pages_are_waited_for_but_not_under_a_lock() {
	build_plain
	trace -c './plain pages' "$ATTEMPT"'
		global pages
		probe process.function("lend") {
			@attempt(user_long_error($pages))
			pages = $pages
			@attempt(user_long_error(pages + 8192))
		}
		probe end { println(pages > 0) }'
	expect_output 0 'read fault at X: not mapped, or not paged in' 1
}

# Each child ends inside its calls, and there is room for about 1,500.
test_calls_are_forgotten_with_their_process_and_counted_beyond_the_room() {
	local script='global returns probe process.function("descend").return { returns += @entry(1) }'

	build_plain
	trace -DSTP_MAXMEMORY=2048 -c './plain children' "$script"
	expect_output returns=500
	trace -DSTP_MAXMEMORY=2048 -c './plain depths' "$script"
	expect_status 0
	expect_match stderr 'returns missed, with too many calls unfinished'
	(($(sed 's/.*=//' stdout) + $(grep -o '[0-9,]* returns missed' stderr | tr -dc 0-9) == 5000)) ||
		fail 'some returns are neither seen nor counted'
}

test_more_handlers_than_one_program_can_have() {
	local i script='global texts'

	for i in {1..300}; do
		echo "__attribute__((noipa)) void f$i(void) {}" >>many.c
		echo "f$i();" >>calls.h
		script+=" probe process.function(\"f$i\") { texts[sprintf(\"%d $i\", tid())] += $i }"
	done
	printf 'int main(void) {\n#include "calls.h"\n}\n' >>many.c
	gcc -O1 -o many many.c
	trace -c ./many "$script probe end { foreach (text in texts) sum += texts[text]; println(sum) }"
	expect_output 45150
}

test_nothing_is_left_by_a_killed_run() {
	use_fixtures family
	save counter "$FAMILY"
	guest_shell <<-'EOF'
		start sonde counter.bo
		eventually grep -q armed stdout
		./family --code | grep -q cc
		kill -9 "$pid" $(<"/proc/$pid/task/$pid/children")
		eventually sh -c '! ./family --code | grep -q cc'
		./family
	EOF
	expect_status 0
}
