# SPDX-License-Identifier: GPL-2.0
# shellcheck disable=SC2016 # the dollars belong to the scripts
# What is said of a value that cannot be read or changed. Nothing runs, so one kernel will do.

readonly LEAF='process("./t").function("leaf")'

setup() {
	KERNEL=6.12
	need_guest
	index_kernel
	cat >t.c <<-'EOF'
		struct pair { long a, b; } pair;
		struct opaque *hidden;
		volatile int sink, list[4];
		__attribute__((noipa)) int leaf(int n) { const int k = 7;
			sink = n * k;
			return sink; }
		int main(int argc, char **argv) { return leaf(argc); }
	EOF
	gcc -O2 -g -o t t.c
}

# says POINT BODY LINE...: the messages, without their source lines, our folder and the paths tried.
says() {
	run sonde -r "$KERNEL" -g -p2 -e "probe $1 { $2 }"
	expect_status 1
	sed -E "/^ +[0-9]* \|/d; s/^<input>:1:[0-9]+: //; s|$PWD/||g; s/; tried .*//" stderr >said
	expect_file said "${@:3}"
}

test_reads() {
	says "$LEAF" 'println($list[1, 2])' 'error: an array of the probed code takes one index in each []'
	says "$LEAF" 'println($hidden[1])' \
		"error: '\$hidden' cannot be indexed: the size of 'struct opaque' is not known" \
		'  help: say what it points to, as in @cast(pointer, "struct file")'
	says "$LEAF" 'println($pair)' "error: '\$pair' does not fit in a number: its type is 'struct pair'" \
		'  help: name a member with ->, add $ to get it as text, or take its address with &'
	says "$LEAF" 'println($$return)' "error: '\$\$return' does not exist before the function returns" \
		'  help: use it in a .return probe'
	says 'process("./t").syscall' 'println($arg1->x)' "error: '\$arg1' has no C type" \
		'  help: give it one, as in @cast($arg1, "struct file")'
}

test_assignments() {
	says "$LEAF" '$pair = 1' "error: '\$pair' cannot be assigned to: its type is 'struct pair'"
	says "$LEAF" '@cast(0, "pair") = 1' "error: '@cast' cannot be assigned to"
	says "$LEAF.return" '$n = 1' "error: '\$n' no longer exists when the function returns" \
		'  help: change it in a probe without .return'
	says 'process("./t").statement("leaf@t.c:5")' '$k = 1' \
		"error: '\$k' cannot be changed: it is computed here, not stored"
}

test_without_debuginfo() {
	gcc -O2 -o t t.c
	says "$LEAF" 'println($n)' \
		"error: cannot find '\$n': nothing describes the variables of 'leaf': 't' has no DWARF debuginfo" \
		'  help: build it with -g, and do not strip it'
	says begin 'println(@var("pair", "./t"))' "error: nothing describes the type of 'pair' in 't'" \
		'  help: install its debuginfo, or name the type, as in @cast(&@var("pair"), "long")[0]'
}

test_symbols() {
	says begin 'name = "jiffies"; println(__symbol(name))' \
		'error: the name of a symbol must be a string literal'
	says begin 'println(__symbol("unheard_of"))' "error: the kernel has no symbol 'unheard_of'"
}

test_alias_variable_that_the_kernel_lacks() {
	says workqueue.insert 'println(wq_thread)' \
		"error: a variable of this alias is not available: there is no '\$wq_thread' at kernel.trace(\"workqueue:workqueue_queue_work\")" \
		'  help: the variables there are $req_cpu $pwq $work'
}
