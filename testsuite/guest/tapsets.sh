# SPDX-License-Identifier: GPL-2.0
# The whole library builds without a package of debuginfo.

setup() {
	export SONDE_DEBUGINFO_PATH=$PWD
}

# The aliases and variables of each row in which docs/tapsets.md says what this series of kernels lacks.
rows_of_what_lacks() {
	awk -F '|' -v series="[ ,]($(kernel_file release | grep -oP '^\d+\.\d+|clang$' | paste -s -d '|'))[ ,]" '
		/^## / { here = /What a kernel lacks/ }
		here && ($4 ~ series || $4 == " all ") { print $2 "|" $3 }' "$SOURCE/docs/tapsets.md"
}

# The aliases that it lacks altogether.
lacking() {
	rows_of_what_lacks | grep '| $' | grep -oP '[\w.]+' | sort -u
}

# Leaves out the lines that name what only another runtime has.
for_runtime() {
	local functions='set_\w+|raise|printk|dump_stack|ftrace|panic|[um]delay|module_(name|size)'
	local in_programs='(swap_|drop_)?process_notes?|next_serial|ustack_key|await_console'

	grep -vE "\b($in_programs)\(" | if on_bpf; then grep -vE "\b($functions)\("; else grep -vE '\blsm\.'; fi
}

# Prints a call of each public function, with a value of the right type for each parameter.
calls() {
	cat "$SOURCE"/tapset/*/*.stp | tr '\n\t' '@ ' | grep -oP '(?<=@)function \K[^)]*\)( = @console)?' |
		sed -E 's/\w+:string([,)])/execname()\1/g; s/\w+:(long|int)([,)])/pid()\2/g; s/@ //g
			s/^(\w+):\w+(\(.*\)).*/println(\1\2)/'
}

aliases() {
	cat "$SOURCE"/tapset/*/*.stp | tr '\n\t' '@ ' | grep -oP '(?<=@)probe \K[\w.,@ ]+(?=\+?=)' |
		grep -oP '[\w.]+' | grep -v '^_' | sort -u
}

test_every_function_and_system_call_builds() {
	calls >called
	expect_equal "$(wc -l <called)" "$(cat "$SOURCE"/tapset/*/*.stp | grep -c '^function ')"
	for_runtime <called | sed 's/.*/probe kernel.function("vfs_read") { & }/' >all.stp
	printf 'probe %s {}\n' {,nd_}'syscall.*'{,.return} >>all.stp
	run sonde -r "$KERNEL" -g -u -W -p4 all.stp
	expect_status 0
}

# Each alias prints its variables, except those that the manual says this kernel lacks.
test_every_alias_builds() {
	local alias variables variable skipped

	rows_of_what_lacks >rows
	aliases | for_runtime | comm -23 - <(lacking) >wanted
	expect_match wanted '^scheduler\.ctxswitch$'
	sonde -g -r "$KERNEL" -L "$(paste -s -d , wanted)" | sed 's/ \$.*//; s/:[a-z]*//g' >listed
	# An alias whose points are all optional would build even if it led nowhere.
	cut -d ' ' -f 1 listed | sort -u | expect_file wanted
	while read -r alias variables; do
		skipped=$(grep -F "\`$alias\`" rows | cut -d '|' -f 2)
		echo "probe $alias {"
		for variable in $variables; do
			[[ $skipped == *\`$variable\`* ]] || echo "print($variable)"
		done
		echo '}'
	done <listed >all.stp
	run sonde -r "$KERNEL" -g -p4 all.stp
	expect_status 0
}

test_what_is_missing_is_named() {
	local alias

	[[ -n $(lacking) ]] || fail 'docs/tapsets.md names no alias that this kernel lacks'
	for alias in $(lacking); do
		run sonde -r "$KERNEL" -p2 -e "probe $alias {}"
		expect_match stderr "error: '$alias' is not available: .*'"
	done
	run sonde -r "$KERNEL" -p2 -e 'probe socket.readv {} probe scsi.ioentry.sd {} probe syscall.pwrite32 {}'
	expect_equal "$(grep -o 'help: .*' stderr | xargs)" 'help: use socket.read_iter help: use scsi.ioentry'
	expect_no_match stderr "'syscall.pwrite32'"
	run sonde -r "$KERNEL" -p2 -e 'probe ioblock.end { print(hw_segments) }'
	expect_match stderr "not available: 'struct bio' has no member 'bi_hw_segments'"
}

test_near_names() {
	run sonde -r "$KERNEL" -p2 -e 'probe scheduler.ctxswich {} probe begin { task_execnam(0) }'
	expect_match stderr "did you mean 'scheduler.ctxswitch'"
	expect_match stderr "did you mean 'task_execname'"
	run sonde -r "$KERNEL" -p2 -e 'probe vfs.read { println(bytes_to_raed) }
		probe syscall.openat { println(filenam) }'
	expect_match stderr "did you mean 'bytes_to_read'"
	expect_match stderr "did you mean 'filename'"
}

# The kernel's own headers must agree with each macro, whether that is defined or not.
test_stapconf_macros() {
	need_module 'embedded C'
	run sonde -r "$KERNEL" -g -p4 -e '%{
		#include <net/sock.h>
		#if __has_include(<linux/filelock.h>) != defined(STAPCONF_LINUX_FILELOCK_H)
		#error filelock.h
		#elif defined(STAPCONF_LINUX_FILELOCK_H)
		#include <linux/filelock.h>
		#endif
		#ifdef STAPCONF_FILE_LOCK_CORE
		typeof(((struct file_lock *)0)->c.flc_pid) owner;
		#else
		typeof(((struct file_lock *)0)->fl_pid) owner;
		#endif
		#ifdef STAPCONF_DO_SOCK_GETSOCKOPT
		void *getter = do_sock_getsockopt;
		#endif
		#ifndef STAPCONF_FILES_LOOKUP_FD_RAW
		#error files_lookup_fd_raw
		#endif
		%} probe begin { println(%{ owner %}) }'
	expect_status 0
}
