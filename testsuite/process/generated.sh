# SPDX-License-Identifier: GPL-2.0
# Generated code has names and callers on each runtime. cli/jit.sh has what does not depend on that.

# shellcheck source=testsuite/probing.sh
source "$SOURCE/testsuite/probing.sh"

test_a_map_and_a_jitdump_name_the_frames() {
	build generator generator_x86_64.c
	save marks 'probe process("./generator").function("mark") { print_ubacktrace_brief() }'
	guest_shell <<-EOF
		sonde "marks.$SAVED" -o stacks -c './generator map:0:mapped load:1:first call:0 call:1 \
			load:1:second call:1 "sh:until grep -q second stacks; do sleep 0.1; done; rm \\\$MAP"'
		grep -B1 -A1 -E '^(mapped|first|second)' stacks | sed '/^--/d; s/+.*//' | xargs
	EOF
	expect_output 'mark mapped enter mark first enter mark second enter'
}
