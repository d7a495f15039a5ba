# SPDX-License-Identifier: GPL-2.0
# The unit tests that run core on several CPUs at once, under ThreadSanitizer.

test_core_has_no_data_race() {
	local flags=(-std=gnu11 -D_GNU_SOURCE -O1 -g -fsanitize=thread -iquote "$SOURCE" -iquote "$BUILD")
	local programs program source port count=0

	port=$SOURCE/runtime/core/cpu/$(uname -m)
	flags+=(-iquote "$port")
	setarch -R true || skip 'address randomization cannot be turned off here'
	mapfile -t programs < <(grep -l rig_on_other_cpus "$SOURCE"/testsuite/unit/*.c)
	((${#programs[@]})) || fail 'no unit test has threads'
	while read -r source; do
		gcc "${flags[@]}" -c -o "$((++count)).o" "$source"
	done < <(find "$SOURCE"/{runtime/core,testsuite/unit/core} -name '*.c' \
		\( ! -path "${port%/*}/*/*" -o -path "$port/*" \))
	ar rc core.a ./*.o
	for program in "${programs[@]}"; do
		gcc "${flags[@]}" -o unit "$program" core.a -lcmocka
		# TSan's shadow needs addresses that the widest randomization would take.
		run setarch -R ./unit
		expect_status 0
		expect_no_match stderr ThreadSanitizer
	done
}
