# SPDX-License-Identifier: GPL-2.0
# Who may use embedded C, and what becomes of its errors.

test_a_tapset_may_hold_c() {
	mkdir library
	cat >library/c.stp <<-'END'
		%{ static int seven = 7; %}
		function safe:long() %{ STAP_RETVALUE = seven; %}
		function risky:long() %{ /* guru */ STAP_RETVALUE = 1; %}
		function careful:long() { return risky() + @const("seven") }
	END
	run sonde --runtime=user -I library -e 'probe oneshot { println(safe(), careful()) }'
	expect_status 0
	expect_stdout 78

	run sonde --runtime=user -I library -e 'probe oneshot { println(risky()) }'
	expect_status 1
	grep -q "'risky' can harm the system, and needs -g" stderr || fail "$(cat stderr)"

	run sonde --runtime=user -g -I library -e 'probe oneshot { println(risky()) }'
	expect_stdout 1
}

test_errors_in_c_are_shown_in_the_script() {
	printf 'probe begin {\n\tprintln("é", %%{ 1 + unheard_of %%})\n}\n' >'odd "name".stp'
	run sonde --runtime=user -g 'odd "name".stp'
	expect_status 1
	grep -q '^odd "name".stp:2:22: error: in embedded C: .*unheard_of' stderr ||
		fail "$(cat stderr)"
	grep -q -e --vm stderr || fail "no remedy: $(cat stderr)"
}
