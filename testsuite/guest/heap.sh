# SPDX-License-Identifier: GPL-2.0
# sonde heap, on the kernel's allocators.
# shellcheck disable=SC2119 # the driver needs no settings

# shellcheck source=testsuite/heap.sh
source "$SOURCE/testsuite/heap.sh"

readonly LEAKS=(
	'of("by_kmalloc") == [450300, 54, 451000, 61]'
	'of("by_cache") == [0, 0, 320, 5]'
	'of("by_pages") == [8192, 1, 24576, 2]'
	'of("by_vmalloc") == [70000, 1, 100000, 2]'
	'of("by_percpu") | .[0] == 0 and .[3] == 1'
)

test_what_a_driver_leaves_behind() {
	DRIVER_NAME=hoard use_driver
	ask heap --module=hoard -c 'insmod hoard.ko && rmmod hoard'
	heap_holds "${LEAKS[@]}" 'all(any(.stack[]; .object == "hoard"))' \
		'map(.kind) | unique == ["pages", "percpu", "slab", "vmalloc"]'
}

# An emulated CPU on a busy machine could pass for overload.
test_all_of_the_kernel() {
	! on_bpf || skip 'the test of one driver has the same probes, which take BPF long to load'
	DRIVER_NAME=hoard use_driver
	ask heap --kernel --all-processes -DSTP_NO_OVERLOAD -c 'insmod hoard.ko && rmmod hoard'
	heap_holds "${LEAKS[@]}" 'of("prepare_creds") | .[3] > 0'
}

test_function_that_cannot_be_followed_is_refused() {
	build hoarder hoarder.c -DWITH_FIBERS
	run sonde heap --vm="$KERNEL" -c './hoarder family'
	expect_status 1
	expect_match stderr "'calloc' in .* cannot be probed: .* use --runtime=user"
}
