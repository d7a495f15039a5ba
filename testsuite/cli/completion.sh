# SPDX-License-Identifier: GPL-2.0
# What bash offers for a command line.

# offers EXPECTED WORD...: the last word is the one being typed, and words are as bash breaks them.
offers() {
	# shellcheck source=cli/completion/sonde
	source "$SOURCE/cli/completion/sonde"
	COMP_WORDS=(sonde "${@:2}") COMP_CWORD=$(($# - 1))
	_sonde sonde "${COMP_WORDS[-1]}" "${COMP_WORDS[-2]}" || :
	expect_equal "${COMPREPLY[*]}" "$1"
}

test_commands_and_scripts() {
	touch 'lat e.stp' later.txt latest.ko
	offers 'latency lat e.stp latest.ko' lat
	offers 'lat e.stp latest.ko' -v lat
	offers 'lat e.stp latest.ko' --vm lat
}

test_options_and_their_values() {
	offers '--suppress-handler-errors --suppress-time-limits' --sup
	offers --format= profile --form
	offers svg profile --format = s
	offers 'auto kernel user bpf' --runtime =
	offers 'MAXACTION= MAXACTION_INTERRUPTIBLE=' -D MAXA
	offers '' -T ''
	offers 'always auto' --color = a
	offers zlib-errors --example zl
}

test_names_of_the_library() {
	offers strlen doc strle
}
