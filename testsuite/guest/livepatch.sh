# SPDX-License-Identifier: GPL-2.0
# The files through which a live patch is watched and switched.

# shellcheck source=testsuite/probing.sh
source "$SOURCE/testsuite/probing.sh"

test_switches_and_metrics() {
	local folder=/proc/systemtap

	! on_bpf || folder=/var/tmp/systemtap-root
	# On BPF, only a later read shows that a write has been handled.
	cat >work <<-EOF
		cd $folder/patch
		put() { echo "\$2" >"\$1"; cat __prometheus >/dev/null; }
		put cve_enabled_p no
		nice -n 1 true
		put cve_enabled_p 0
		nice -n 2 true
		put cve_tmpdisabled_s 0
		until grep -q '^cve_enabled_p 1' __prometheus; do sleep 0.2; done
		put cve_fix_p 0
		nice -n 3 true
		put cve_tmpdisabled_s -5
		nice -n 4 true
		test $folder != /proc/systemtap || grep -qx 7 cve_trace_p || echo unreadable
		LC_ALL=C sort __prometheus
	EOF
	trace -m patch -G cve_notify_p=0 -G cve_trace_p=7 -c 'sh work' '
		probe syscall.setpriority if (cve_enabled_p) {
			if (execname() != "nice") next
			cve_count_metric("hit")
			cve_record_metric("last \"fix\"", cve_fix_p)
		}'
	expect_status 0
	expect_match stderr 'cve_enabled_p takes a number, so "no\\n" changes nothing'
	expect_stdout <<-'EOF'
		cve_enabled_p 0
		cve_fix_p 0
		cve_metrics{key="hit"} 2
		cve_metrics{key="last \"fix\""} 0
		cve_notify_p 0
		cve_tmpdisabled_s -1
		cve_trace_p 7
	EOF
}
