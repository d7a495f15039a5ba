# SPDX-License-Identifier: GPL-2.0
# Random scripts say the same with and without the optimiser, and in all runtimes.

# shellcheck source=testsuite/torture.sh
source "$SOURCE/testsuite/torture.sh"

test_agree() {
	compile gcc generate random_script.c
	for seed in $(seq "$(by_length "$(by_runtime 4 1)" 100)"); do
		echo "seed $seed"
		./generate "$seed" 12 >random.stp
		sonde --runtime=user -w -u random.stp >expected 2>/dev/null
		run sonde "$(by_runtime --runtime=user "--vm=${KERNEL-}")" -w random.stp
		expect_status 0
		expect_stdout <expected
		(($(wc -l <expected) > 12)) || fail 'the script said too little'
	done
}
