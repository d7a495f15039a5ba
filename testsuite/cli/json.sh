# SPDX-License-Identifier: GPL-2.0
# --format=json.

setup() {
	need jq
}

# jq writes what it has parsed in our own compact form, so whatever survives it is valid.
run_json() {
	run sonde --runtime=user --format=json "$@"
	expect_status 0
	jq -c . stdout >parsed
}

test_text_comes_with_its_typed_values() {
	run_json -e 'probe oneshot { printf("%s: %5d %x\n", "a\t\"b\"\\", -3, 255) }'
	expect_file parsed \
		'{"type":"text","text":"a\t\"b\"\\:    -3 ff\n","values":["a\t\"b\"\\",-3,255]}'
}

test_statistics_and_globals_are_objects() {
	run_json -e 'global h, n, names
		probe oneshot {
			h["k", 1] <<< 2; h["k", 1] <<< 9; n = 5; names[7] = "x"
			print(@hist_log(h["k", 1])); print(h["k", 1])
		}'
	local summary='"name":"h","keys":["k",1],"count":2,"sum":11,"min":2,"max":9,"avg":5'
	local buckets='{"low":2,"high":3,"count":1},{"low":4,"high":7,"count":0},{"low":8,"high":15,"count":1}'

	expect_file parsed <<-EOF
		{"type":"histogram",$summary,"kind":"log","buckets":[$buckets]}
		{"type":"aggregate",$summary}
		{"type":"global","name":"n","keys":[],"value":5}
		{"type":"global","name":"names","keys":[7],"value":"x"}
	EOF
}

test_outer_buckets_reach_the_extremes() {
	run_json -e 'global h probe oneshot { h <<< -1; h <<< 99; print(@hist_linear(h, 0, 10, 10)) }'
	expect_match stdout '"kind":"linear","buckets":\[\{"low":-9223372036854775808,"high":-1,"count":1\}'
	expect_match stdout '\{"low":20,"high":9223372036854775807,"count":1\}\]\}$'
}

test_no_byte_is_lost_or_breaks_the_line() {
	run_json -e 'probe oneshot {
		for (i = 0; i < 256; i++) printf("%1b", i)
		print("é€😀"); print("\355\240\200"); print("\300\200"); print("\364\220\200\200")
	}'
	iconv -f UTF-8 -t UTF-16 stdout >/dev/null
	jq -c '.hex // (.text | explode)' stdout >bytes
	{
		printf '[%d]\n' {0..127}
		printf '"%02x"\n' {128..255}
		printf '%s\n' '[233,8364,128512]' '"eda080"' '"c080"' '"f4908080"'
	} | expect_file bytes
}

test_command_output_keeps_out_of_it() {
	run_json -e 'probe end { printf("%d", 1) }' -c 'echo {'
	expect_file parsed '{"type":"text","text":"1","values":[1]}'
	expect_stderr '{'
}
