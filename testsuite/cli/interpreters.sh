# SPDX-License-Identifier: GPL-2.0
# Probes on the functions of Python and the methods of Java, by those runtimes' markers.

# shellcheck source=testsuite/probing.sh
source "$SOURCE/testsuite/probing.sh"
# shellcheck source=testsuite/attaching.sh
source "$SOURCE/testsuite/attaching.sh"

test_python_functions_and_lines() {
	need /usr/bin/python3
	mkdir shop
	printf '%s\n' 'def price(n):' '    n += 1' '    return n' >shop/__init__.py
	printf '%s\n' 'import shop' 'def price(n): pass' 'for i in range(300): price(shop.price(i))' >till.py
	trace -c '/usr/bin/python3 -S till.py' '
		global hits
		probe python3.module("shop").function("[!a]r?c*"), python3.module("till").function("price").return,
		      python3.module("*").function("price@shop/__init__.py:2-3,9") {
			hits[pp(), $funcname, $lineno]++
		}
		probe end { foreach (n = [point, name, line+] in hits) printdln(" ", substr(point, 8, 13), name, line, n) }'
	if ! readelf -n /usr/bin/python3 | grep -q function__entry; then
		expect_status 1
		expect_match stderr "the target is no Python with the marker 'function__entry'"
		return
	fi
	expect_status 0
	sort stdout >sorted
	expect_file sorted 'module("*").f price 2 300' 'module("*").f price 3 300' 'module("shop" price 1 300' \
		'module("till" price 2 300'
}

test_what_pythons_markers_cannot_tell_is_refused() {
	trace 'probe python3.module("a").function("Class.method") {}'
	expect_status 1
	expect_match stderr 'do not tell the class of a method'
	trace 'probe python3.module("__main__").function("f") {}'
	expect_status 1
	expect_match stderr 'tell only the file of a module'
	trace 'probe python3.module("a").function("f@a.py+2") {}'
	expect_status 1
	expect_match stderr 'do not tell where a function begins'
}

# start_java OPTION...: leaves its id in $jvm. It makes its calls once there is a file named gate.
start_java() {
	rm -f gate said
	java "$@" shop.Till >said &
	jvm=$!
	eventually test -s said
}

test_java_methods() {
	local jvm script

	need javac
	need_attach
	cat >Till.java <<-'END'
		package shop;
		public class Till {
			static int add(int a, double[] b) { return a; }
			static int add(String a) { return 1; }
			static class Coin {}
			public static void main(String[] words) throws Exception {
				System.out.println("ready");
				while (!new java.io.File("gate").exists()) Thread.sleep(20);
				for (int i = 0; i < 5; i++) add(i, null);
				add("one");
				new Coin();
			}
		}
	END
	javac -d . Till.java
	script='global hits
		probe java($1).class("s*l").method("[ab]dd(int, double[])"), java($1).class("Till.Coin").method("Coin"),
		      java($1).class("shop.Till").method("add(java.lang.String)").return { hits[$methodname . $signature]++ }
		probe end { foreach (n = name+ in hits) printdln(" ", name, n) }'
	start_java
	run sonde --runtime=user -x "$jvm" -e "$script" "$jvm"
	touch gate
	wait "$jvm"
	expect_status 1
	expect_match stderr 'start it with -XX:\+DTraceMethodProbes'
	start_java -XX:+DTraceMethodProbes
	start sonde --runtime=user -v -x "$jvm" -e "$script" "$jvm"
	eventually grep -q -e 'All probes are armed' -e error stderr
	touch gate
	wait "$jvm"
	interrupt
	expect_stdout '<init>()V 1' 'add(I[D)I 5' 'add(Ljava/lang/String;)I 1'
}
