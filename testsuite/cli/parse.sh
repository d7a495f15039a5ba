# SPDX-License-Identifier: GPL-2.0
# shellcheck disable=SC2016 # the dollars belong to the scripts
# What scripts parse to, as -p1 shows it.

# parse [OPTION...] SCRIPT [ARG...]: also checks that the output parses back to itself.
parse() {
	sonde -p1 "$@" >stdout
	sonde -p1 -g stdout | diff -au stdout - || fail "the output of -p1 is no fixed point"
}

# expect_body STATEMENTS [LINE...]: the statements parse to these lines, or those on stdin.
expect_body() {
	parse -g -e "probe begin { $1 }" "${args[@]}"
	sed -i -e '1d;$d' -e 's/^  //' stdout
	expect_stdout "${@:2}"
}

setup() {
	args=()
}

test_needless_parentheses_go() {
	expect_body 'a = (b = ((c || (d && (e | (f ^ (g & ((h == i) in j)))))) ? k : (l ? m : n)))' \
		'a = b = c || d && e | f ^ g & [h == i] in j ? k : l ? m : n;'
	expect_body '((a == b) < (c << (d . (e + (f * (-(g++)))))))' 'a == b < c << d . e + f * -g++;'
	expect_body '(a - b) - c; (a ? b : c) = d; (&($a->b))++' \
		'a - b - c;' 'a ? b : c = d;' '&$a->b++;'
}

test_needed_parentheses_stay() {
	local line

	for line in 'a == (b < c);' 'a - (b - c);' '(a . b) + c;' '(a & b) == c;' '!([a] in b);' \
		'(a =~ "x") == b;' 'a ? b : (c = d);' '(a ? b : c) ? d : e;' '(a = b) = c;' \
		'(-a)->b;' '(-1)[0];' '(&$a)->b;' '(a)$;' '- -a;' '- --a;' '! ~a;' 'a % (b + c);'; do
		expect_body "$line" "$line"
	done
}

test_statements_need_no_separators() {
	expect_body 'a = 1 b = 2 f (c) d -e g ++ h ;; {} return i delete j [1] !k' <<-'EOF'
		a = 1;
		b = 2;
		f(c);
		d - e;
		g++;
		h;
		return i;
		delete j[1];
		!k;
	EOF
}

test_control_flow() {
	expect_body 'if (a) if (b) c; else d  if (a) ; else if (b) { next } else return;
		for (;;) break  for (; a; ) continue  for (i = 0; i < 3; i++) {}
		try { a } catch (e) { b } try {} catch {}' <<-'EOF'
			if (a)
			  if (b)
			    c;
			  else
			    d;
			if (a) {} else if (b) {
			  next;
			} else
			  return;
			for (;;)
			  break;
			while (a)
			  continue;
			for (i = 0; i < 3; i++) {}
			try {
			  a;
			} catch (e) {
			  b;
			}
			try {} catch {}
		EOF
}

test_foreach() {
	local head

	for head in 'k in a' 'k- in a' 'k in a+ limit n + 1' 'v = [j, k+] in a[*, 1]' \
		'k in a[*] @sum-' 'k in a @percentile(99.9)- limit 5' 'b in @hist_log(s[1])'; do
		expect_body "foreach ($head);" "foreach ($head) {}"
	done
	expect_body 'foreach (v- = [k] in a);' 'foreach (v = k in a-) {}'
}

test_context_variables() {
	local line

	for line in '$a->b[1]->if$$;' '$$parms$;' '&$a->function;' '@entry($a)->b[i];' \
		'@cast(p, "t", "m")[2]$;' 'f(1)->next;' '@defined(@var("v")->a);' '%{ A % B %} + 1;'; do
		expect_body "$line" "$line"
	done
}

test_literals() {
	expect_body 'f(0x10, 010, 18446744073709551615, -9223372036854775808, - - 3, 99.9)' \
		'f(16, 8, -1, -9223372036854775808, 3, 99.9);'
	expect_body 'f("a" /* b */ "c", "\x41\101\t\"\\\q", "\0331", "é\xe9", "# $1 //")' \
		'f("ac", "AA\t\"\\q", "\0331", "é\351", "# $1 //");'
}

test_declarations() {
	parse -g -e '%{ #include <a.h> %} global a%[10], b = -1, c = "x" "y"; private d, e%
		private function f:long(x:string, y,):2 { } function string() %{ C %}
		function g:string(code:int) = @console("libc.so.6")'
	expect_stdout <<-'EOF'
		%{ #include <a.h> %}
		global a%[10]
		global b = -1
		global c = "xy"
		private global d
		private global e%

		private function f:long(x:string, y):2 {}

		function string() %{ C %}

		function g:string(code:int) = @console("libc.so.6", "g")
	EOF
}

test_probe_points() {
	parse -e 'probe a.{b, c(-1)}.{d.e, *if*}?, f.** ! if (g), {h, {i, j}.k} if (l) {}
		probe m = n = if.global.probe {}, { o }  probe p, q.{r, s} += t {}'
	expect_stdout <<-'EOF'
		probe m = n = if.global.probe {}, {
		  o;
		}

		probe p += q.r += q.s += t {}

		probe a.b.d.e?, a.b.*if*?, a.c(-1).d.e?, a.c(-1).*if*?, f.**! if (g), h if (l), i.k if (l), j.k if (l) {}
	EOF
}

test_arguments() {
	args=('a + b' 'say "\n"' 5 '' name)
	expect_body 'f($1 * 2, @2, $#, @#, @3 "th", -$3 $4, $5_id)' \
		'f(a + b * 2, "say \"\\n\"", 5, "5", "5th", -5, name_id);'
	parse -e 'probe $1.return, syscall.*$2* {}' 'kernel.function("f")' read
	expect_stdout 'probe kernel.function("f").return, syscall.*read* {}'
}

test_macros() {
	expect_body '@define inner(x) %( @x + @late %) @define late %( 1 %)
		@define outer(x, f) %( @f(@inner(@x * 2)) %) @define text(x) %( "<" @x ">" %)
		@outer(g(a, b[1, 2]), h) @inner(@inner(c)) @text("t") @text()' \
		'h(g(a, b[1, 2]) * 2 + 1);' 'c + 1 + 1;' '"<t><>";'
}

test_macro_libraries() {
	mkdir mine
	cat >mine/a.stpm <<-'EOF'
		%( guru_mode == 1 %? @define mode %( "guru" %) %: @define mode %( "safe" %) %)
		@define sign(n) %( %( @n < 0 %? "minus" %: "plus" %) %)
		@define offsetof(type, member) %( "mine" %)
		@define shadowed %( "library" %)
	EOF
	parse -I mine -e '@define shadowed %( "script" %)
		probe begin { f(@mode, @sign(-1), @sign(1), @offsetof(a, b), @shadowed) }'
	expect_match stdout 'f\("safe", "minus", "plus", "mine", "script"\)'
}

test_conditionals() {
	local condition

	args=(10 abc)
	for condition in '$# == 2' '$1 > 9' '@1 < "9"' '@2 != "a*"' 'guru_mode == 1' \
		'kernel_v >= "2.6.9"' 'kernel_vr == "[0-9]*.*"' "arch == \"$(uname -m | cut -c1)*\"" \
		'systemtap_v == "5.6"' 'systemtap_v < "5.10"' 'systemtap_privilege == "stapdev"' \
		'CONFIG_NO_SUCH == ""' 'CONFIG_NO_SUCH == 0' 'CONFIG_NO_SUCH == CONFIG_NOR_THIS' \
		'1 == 1 || 1 == 2 && 1 == 2'; do
		expect_body "%( $condition %? yes %: no %)" 'yes;'
	done
	expect_body '%( 1 > 2 %? $3 ** @none %( x %? %: %) %: a %( 1 == 2 %? b %) c %)' 'a;' 'c;'
	parse --runtime=user -e 'probe %( runtime == "user" %? begin %: end %) {}'
	expect_stdout 'probe begin {}'
}

test_encodings() {
	printf '\xef\xbb\xbf#!/usr/bin/env sonde\r\n# caf\xe9\rprobe\tbegin // \xff\r\n{}' >mixed.stp
	parse mixed.stp
	expect_stdout 'probe begin {}'

	printf '\xff\xfep\0r\0' >marked.stp
	printf 'p\0r\0o\0' >bare.stp
	for file in marked.stp bare.stp; do
		run sonde -p1 $file
		expect_status 1
		expect_stderr "sonde: error: '$file' is encoded in UTF-16" \
			"  help: save it as UTF-8, or convert it with 'iconv -f UTF-16 -t UTF-8'"
	done

	printf 'probe begin {\n\0}' >binary.stp
	run sonde -p1 binary.stp
	expect_status 1
	expect_stderr "sonde: error: 'binary.stp' is not text: it has a NUL byte on line 2" \
		"  help: check that this is the file you meant"
}

test_type_macros() {
	expect_body '@container_of(p + 1, "t", next)->a; @choose_defined($a, b = 1)
		x = @cast_module_sizeof("m", "t") + @module_offsetof("m", "t", a->b)' <<-'EOF'
			@cast(p + 1 - &@cast(0, "t")->next, "t")->a;
			@defined($a) ? $a : (b = 1);
			x = &@cast(0, "t", "m")[1] + &@cast(0, "t", "m")->a->b;
		EOF
}

# Scripts take all sorts of arguments, but one of these lists suits each.
parse_example() {
	local options=(-p1 -g -w)

	[[ ! -d ${1%/*}/tapset ]] || options+=(-I "${1%/*}/tapset")
	sonde "${options[@]}" "$1" ||
		sonde "${options[@]}" "$1" 1 2 3 4 5 ||
		sonde "${options[@]}" "$1" a b c d e ||
		sonde "${options[@]}" "$1" a b 3 4 5 ||
		sonde "${options[@]}" "$1" a 2 3 4 5 ||
		sonde "${options[@]}" "$1" 1 2 c d e
}

test_systemtap_examples() {
	local file count=0

	[[ -d /usr/share/systemtap/examples ]] || skip "systemtap-doc is not installed"
	while IFS= read -r -d '' file; do
		# A form to be filled in, which SystemTap does not parse either.
		[[ $file != */security-bandaid-template.stp ]] || continue
		parse_example "$file" >first.stp 2>stderr || fail "$file does not parse"
		sonde -p1 -g first.stp | cmp -s first.stp - || fail "$file gives no fixed point"
		count=$((count + 1))
	done < <(find /usr/share/systemtap/examples /usr/share/doc/systemtap* -name '*.stp' -print0)
	((count > 200)) || fail "only $count examples were found"
}
