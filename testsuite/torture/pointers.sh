# SPDX-License-Identifier: GPL-2.0
# Bad pointers for every function of the library that takes a number, in every context.

# shellcheck source=testsuite/torture.sh
source "$SOURCE/testsuite/torture.sh"

readonly N_POINTERS=12
readonly OFFER='module("./tormentor.ko").function("tormentor_offer")'

# Prints a call of each, with p for all its numbers, and then with 8 for all but the first.
list_calls() {
	cat "$SOURCE"/tapset/*/*.stp | tr '\n' ' ' | grep -oE '\*/ function [a-z][A-Za-z0-9_]*(:[a-z]+)?\([^)]*:long[^)]*\)[^=]{3}' |
		sed -E 's/^.{12}([A-Za-z0-9_]*)(:[a-z]+)?(\([^)]*\)).*/\1\3/; s/[a-z0-9_]+:string/"x"/g
			s/[a-z0-9_]+:long/p/g; s/[[:space:]]+/ /g' |
		sed -E 'p; s/, p/, 8/g' | sort -u
}

# write_script CALLS
write_script() {
	{
		echo 'global tried function attempt(n, p) {'
		awk '{ print "if (n == " NR - 1 ") " $0 }' "$1"
		echo "} probe $OFFER { tried++; try { attempt(uint_arg(1), long_arg(2)) } catch {} }"
		echo 'probe end { warn(sprint(tried)) }'
	} >script.stp
}

# Some need -g, or something that this kernel lacks.
drop_what_does_not_compile() {
	local lines

	until write_script calls && translate -u -p2 script.stp >/dev/null 2>errors; do
		lines=$(sed -n 's/^script.stp:\([0-9]*\):.* error: .*/\1/p' errors | awk '{ printf "%dd;", $1 - 1 }')
		[[ -n $lines ]] || fail "$(<errors)"
		sed -i "$lines" calls
	done
}

test_every_function() {
	use_tormentor
	list_calls >calls
	drop_what_does_not_compile
	(($(wc -l <calls) > 300)) || fail "only $(wc -l <calls) calls are left"
	# One BPF program cannot have that many functions.
	split -l "$(on_bpf && echo 40 || echo 10000)" calls part.
	for part in part.*; do
		write_script "$part"
		count=$(wc -l <"$part")
		run sonde --vm="$KERNEL" -u -o /dev/null -DMAXERRORS=100000 -DSTP_NO_OVERLOAD script.stp \
			-c "insmod tormentor.ko; for context in process interrupt nmi; do echo \$context $count >/proc/tormentor; done
				rmmod tormentor"
		# On BPF, an interrupt's hit gives way to a handler that it has come on top of.
		skipped=0
		! on_bpf || skipped=$(sed -n 's/^sonde: warning: \([0-9]*\) hits\? skipped inside.*/\1/p' stderr)
		expect_match stderr "^WARNING: $((3 * count * N_POINTERS - ${skipped:-0}))\$"
	done
}

# An NMI finds its own CPU in a handler, or another one holding the locks that it wants.
test_nmis_in_the_middle_of_handlers() {
	local rounds

	rounds=$(by_length 30 1000)
	use_tormentor
	use_fixtures threads
	trace -DSTP_NO_OVERLOAD -DMAXSKIPPED=1000000000 \
		-c "insmod tormentor.ko; ./threads 2 1000000000 & echo storm $rounds >/proc/tormentor; kill \$!; rmmod tormentor" "
		global a, b, names, in_nmi
		function step() {
			a++
			names[sprint(a % 100), execname()] <<< a
			for (i = 0; i < 200; i++) x += strlen(execname())
			b += x > 0
		}
		probe $OFFER { step(); in_nmi++ }
		probe kernel.function(\"__x64_sys_getppid\") { step() }
		probe timer.ms(10) { if (a != b) println(\"torn\"); delete names }
		probe end { println(a == b, \" \", in_nmi) }"
	expect_status 0
	read -r whole in_nmi <stdout
	skipped=$(sed -n 's/.* \([0-9]*\) hits\? skipped inside another.*/\1/p' stderr)
	expect_equal "$whole $((in_nmi + skipped))" "1 $((rounds * N_POINTERS))"
}
