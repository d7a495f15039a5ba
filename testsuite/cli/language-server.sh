# SPDX-License-Identifier: GPL-2.0
# sonde --language-server, by the protocol and through Neovim.

setup() {
	need python3
}

# editor: runs the Python on stdin, which has what fixtures/lsp/editor.py defines.
editor() {
	{ echo 'from editor import *' && cat; } >test.py
	PYTHONPATH=$SOURCE/testsuite/fixtures/lsp PYTHONOPTIMIZE='' python3 -B -X utf8 test.py
}

build_shapes() {
	cp "$SOURCE/testsuite/fixtures/lsp/shapes.c" .
	gcc -g -o shapes shapes.c
}

test_neovim_gets_a_diagnostic_and_a_completion() {
	need nvim
	# shellcheck disable=SC2016 # Markdown's quotes
	sed -n '/^```lua/,/^```$/{/^```/!p}' "$SOURCE/docs/editors.md" >init.lua
	cp "$SOURCE/testsuite/fixtures/lsp/neovim.lua" .
	echo 'probe begin { println("é😀", pdi()) }' >script.stp
	run env XDG_{CACHE,CONFIG,DATA,STATE}_HOME="$PWD/home" \
		nvim --headless -n -i NONE -u init.lua -S neovim.lua script.stp
	expect_status 0
	expect_file seen "pdi: unknown function 'pdi'" 'probe end { println("é😀", execname'
}

test_diagnostics_follow_the_edits() {
	editor <<'EOF'
e = Editor()
[(place, severity, message)] = e.check('probe begin {\n\tprintln(execnam())\n}')
expect((place, severity), ((1, 9, 1, 16), 1))
assert message.startswith("unknown function 'execnam'\nhelp: did you mean 'execname'"), message
expect(e.check('probe begin { println(execname()) }'), [])
expect([each[:2] for each in e.check('probe begin { println(unset + 1) }')], [((0, 22, 0, 27), 2)])
expect([each[0][0] for each in e.check('probe begin { a = ) }\nprobe end { b = ] }')], [0, 1])
expect(e.check(''), [])
expect(e.check('function twice(n) { return 2 * n }'), [])
expect(len(e.check('function f() { return nowhere() }')), 1)
assert 'more than 20 errors' in e.check('probe begin { %s }' % ('nowhere() ' * 30))[-1][2]
assert 'NUL byte' in e.check('probe \0')[0][2]
assert 'larger than 4 MiB' in e.check(' ' * (5 << 20))[0][2]

e.change({'text': 'global a\nglobal a'})
[note] = e.diagnostics()[0]['relatedInformation']
expect((note['location']['uri'], corners(note['location']['range'])), (e.uri, (0, 7, 0, 8)))
e.notify('textDocument/didClose', {'textDocument': {'uri': e.uri}})
expect(e.diagnostics(), [])
e.quit()
EOF
}

test_positions_are_utf16_with_any_line_end() {
	editor <<'EOF'
e = Editor()
for mark, end in ('', '\n'), ('\ufeff', '\r\n'), ('\ufeff', '\r'):
    n = len(mark)
    head = f'{mark}/* é😀 */ global gold{end}{end}'
    expect(e.check(head + 'probe begin { println("€😀", gold, pdi()) }')[0][0], (2, 35, 2, 38))
    expect(e.check(mark + '/* 😀 */ 5')[0][0], (0, 9 + n, 0, 10 + n))
    expect(e.definition(head + 'probe begin { println("😀😀", ^gold) }'), [(e.uri, (0, 17 + n, 0, 21 + n))])
    [item] = e.ask('completion', mark + 'probe begin { println("😀", execn^' + end)['items']
    expect((corners(item['textEdit']['range']), item['textEdit']['newText']), ((0, 28 + n, 0, 33 + n), 'execname'))

    e.change({'text': head + 'probe begin { println("😀", gold, pid()) }'})
    span = lambda *at: {'start': {'line': at[0], 'character': at[1]}, 'end': {'line': at[2], 'character': at[3]}}
    e.change({'range': span(2, 35, 2, 37), 'text': 'di'}, {'range': span(0, 999, 2, 0), 'text': ' '})
    expect([corners(each['range']) for each in e.diagnostics()], [(0, 56 + n, 0, 59 + n)])

e.write(frame(b'{"jsonrpc":"2.0","method":"textDocument/didChange","params":{"textDocument":{"uri":"%s",'
              b'"version":%d},"contentChanges":[{"text":"/* caf\xe9 */ 5"}]}}' % (e.uri.encode(), 999)))
e.version = 999
expect(corners(e.diagnostics()[0]['range']), (0, 11, 0, 12))
e.quit()
EOF
}

test_names_complete_in_half_typed_scripts() {
	editor <<'EOF'
e = Editor()
top = 'global zz_all\nfunction zz_twice(zz_n) { return 2 * zz_n }\n@define zz_ten %( 10 %)\n'
for code in 'zz_^', 'zz_^ }', 'if (zz_^', 'printf("%d", 1 + zz_^\nprobe end {}', 'a = ) ; for (i = 0; i < zz_^':
    expect(e.complete(top + 'probe end { zz_other = 1 }\nprobe begin { zz_mine = 1; ' + code),
           ['zz_all', 'zz_mine', 'zz_twice'])
expect(e.complete('probe begin { zz_^\nglobal zz_later'), ['zz_later'])
expect(e.complete('probe begin { foreach (zz_key in a) println(zz^'), ['zz_key'])
expect(e.complete('function f(zz_n) { return zz^'), ['zz_n'])
expect(e.complete('probe zz = begin { zz_given = 1 }\nprobe zz { zz^'), ['zz_given'])
expect(e.complete('probe begin { %( 1 == 1 %? execn^'), ['execname'])
expect(e.complete('probe begin { println(@zz^\n' + top), ['@zz_ten'])
expect(e.complete('probe begin { print(@hist_l^'), ['@hist_linear', '@hist_log'])
expect(e.complete('probe begin { sprintl^'), ['sprintln'])
expect(e.complete('probe begin { forea^'), ['foreach'])
expect(e.complete('probe begin {}\npr^'), ['private', 'probe'])
for code in '# pi^', '/* pi^ */', 'print("pi^")', 'print("pi^', '%{ pi^ %}', 'x = 1^':
    expect(e.complete('probe begin { ' + code), [])
expect(e.complete('probe begin { x = y >^', context={'triggerKind': 2, 'triggerCharacter': '>'}), [])
e.quit()
EOF
}

test_probe_points_complete() {
	build_shapes
	editor <<'EOF'
e = Editor()
assert {'begin', 'kernel', 'process', 'syscall', 'timer', 'vfs'} <= set(e.complete('probe ^'))
expect(e.complete('probe timer.ms(10).^\nprobe end {}'), ['randomize'])
expect(e.complete('probe begin, timer.{s(1),jif^'), ['jiffies'])
expect(e.complete('probe mine = syscall.readlin^ {}'), ['readlink', 'readlinkat'])
expect(e.complete('probe syscall.read.ret^'), ['return'])
expect(e.complete('probe zz.one = timer.s(1) {}\nprobe zz.^'), ['one'])
expect(e.complete('probe zz.one = timer.s(1) {}\nprobe zz.one.^'), ['randomize'])
expect(e.complete('probe process("./shapes").fun^'), ['function'])
expect(e.complete('probe process("./shapes").function("dr^'), ['draw', 'drop'])
expect(e.complete('probe process("./shapes").function("dra^").return {}'), ['draw'])
expect(e.complete('probe nowhere.^'), [])
e.quit()
EOF
}

test_variables_and_members_complete() {
	build_shapes
	editor <<'EOF'
e = Editor()
draw = 'probe process("./shapes").function("draw")'
shape, point = ['area', 'center', 'corners', 'filled', 'hidden', 'label', 'next'], ['x', 'y']
expect(e.complete(draw + ' { println($^'), ['$$locals', '$$parms', '$$vars', '$depth', '$shape'])
expect(e.complete(draw + '.return { if ($r^'), ['$return'])
expect(e.complete(draw.replace('probe', 'probe unused =') + ' { n = $d^ }'), ['$depth'])
expect(e.complete('function f() { return $s^ }\n' + draw + ' { f() }'), ['$shape'])
for code, members in [
    ('$shape->^', shape),
    ('$shape->^\n}\nprobe end {}', shape),
    ('printf("%d", 1 + $shape->next->^', shape),
    ('if ($depth) { for (i = 0; i < $shape->corners[i + pid()]->^', point),
    ('x = $depth ? $shape->center.^', point),
    ('x = $shape->next->c^enter->x }', ['center', 'corners']),
    ('p = $shape->next; println(p->^); p = &$shape->center }', shape),
    ('println(@cast(pid(), "point")->^', point),
    ('println((&$shape->center)->^', point),
    ('@defined(); $shape->^', shape),
    ('$depth->^', []),
    ('$missing->^', []),
    (') ] ->^', []),
]:
    expect((code, e.complete(draw + ' { ' + code)), (code, members))
expect(e.complete('probe process("./shapes").function("drop") { $point->^'), point)
cast = '@cast(p, "shape", "./shapes")'
expect(e.complete(f'function f(p) {{ q = {cast}; return q->^'), shape)
expect(e.complete(f'function f(p) {{ return {cast} }}\nprobe begin {{ f(0)->^'), shape)
expect(e.complete(f'@define s(p) %( @cast(@p, "point", "./shapes") %)\nprobe begin {{ @s(0)->^'), point)
e.quit()
EOF
}

test_kernel_points_and_members_complete() {
	export KERNEL=6.12
	need_guest
	index_kernel
	editor <<'EOF'
import os
e = Editor('-r', os.environ['KERNEL'])
expect(e.complete('probe kernel.function("vfs_readl^'), ['vfs_readlink'])
expect(e.complete('probe kernel.trace("sched_swi^'), ['sched_switch'])
expect(e.complete('probe kernel.function("vfs_read") { $file->f_path->^'), ['dentry', 'mnt'])
expect(e.complete('probe kernel.trace("sched_switch") { $next->tgi^'), ['tgid'])
expect(e.complete('probe syscall.read { buf_u^'), ['buf_uaddr'])
expect(e.check('probe kernel.function("vfs_read") { println($file->f_flagz) }')[0][:2], ((0, 51, 0, 58), 1))
e.quit()
EOF
}

test_hover_and_definition() {
	build_shapes
	mkdir 'my tapsets'
	printf '/**\n * triple - three times as much\n * @n: a number\n */\nfunction triple(n) { return 3 * n }\n' \
		>'my tapsets/mine.stp'
	echo '@define half(n) %( @n / 2 %)' >'my tapsets/mine.stpm'
	editor <<'EOF'
e = Editor('-I', 'my tapsets')
def at(text, hover, *places):
    expect(e.hover(text), hover)
    expect(e.definition(text), list(places))

at('probe begin { println(tri^ple(1)) }', 'function triple:long(n:long)\n\nthree times as much\n\nn: a number',
   (uri_of('my tapsets/mine.stp'), (4, 9, 4, 15)))
at('probe begin { println(@half^(4)) }', '@define half(n)', (uri_of('my tapsets/mine.stpm'), (0, 8, 0, 12)))
at('global a\nprobe begin { ^a["k", 1] = 2 }', 'global a:long [string, long]', (e.uri, (0, 7, 0, 8)))
at('global a\nfunction f(a) { return a^ . "" }', 'a:string', (e.uri, (1, 11, 1, 12)))
at('probe begin { pid = "p"; println(pi^d, pid()) }', 'pid:string', (e.uri, (0, 14, 0, 17)))
at('probe a.b = begin { n = 1 }\nprobe a^.b {}', 'a.b n:long', (e.uri, (0, 6, 0, 9)))
at('probe a.b.z = begin {}\nprobe a.{^b,c}.z {}', 'a.b.z', (e.uri, (0, 6, 0, 11)))
at('probe begin { } # pi^d', None)
at('probe begin { nowh^ere() }', None)
draw = 'probe process("./shapes").function("draw") { '
at(draw + '$sha^pe$ }', '$shape:struct shape*')
at(draw + '$dra^wn }', '$drawn:int')
at(draw + '$shape->hid^den }', 'hidden:unsigned int\n\nin struct shape, at byte 56: 2 bits from bit 1')
assert e.hover(draw.replace('draw', 'dr^aw') + '}').endswith(' $shape:struct shape* $depth:int')
expect(e.definition(draw.replace('draw', 'dr^aw') + '}'), [(uri_of('shapes.c'), (17, 0, 17, 0))])
assert e.hover('probe begin { exec^name() }').startswith('function execname:string()\n\nthe ')
assert '/tapset/' in e.definition('probe begin { exec^name() }')[0][0]
e.quit()
EOF
}

test_scripts_bring_their_options_and_arguments() {
	build_shapes
	mkdir tapsets
	echo 'function mine() { return nowhere() }' >tapsets/mine.stp
	editor <<'EOF'
e = Editor()
guru = 'probe begin { println(%{ 1 %}) }'
assert 'guru mode' in e.check(guru)[0][2]
expect(e.check('#!/usr/bin/env -S sonde -g\n' + guru), [])
expect(e.check('# options: -c "./shapes 1"\nprobe process.function("draw") { println($depth) }'), [])
expect(e.check('probe process.function("draw") {}')[0][1], 3)
assert 'needs the kernel' in e.check('# options: --runtime=user\nprobe syscall.read {}')[0][2]
expect(e.check('# options: --nonsense\nprobe begin {}')[0][:2], ((0, 0, 0, 21), 2))

expect(e.check('probe timer.ms($2) { println(@3) }'), [])
function = 'probe process("./shapes").function(@1) { println($depth) }'
expect([each[:2] for each in e.check(function)], [((0, 35, 0, 37), 3)])
expect(e.check('# args: draw\n' + function), [])

user = '# options: -I tapsets\nprobe begin { println(mine()) }'
assert e.check(user)[0][2].startswith("tapsets/mine.stp:1:26: unknown function 'nowhere'")
pathlib.Path('tapsets/mine.stp').write_text('function mine() { return 1 }')
e.notify('textDocument/didSave', {'textDocument': {'uri': uri_of('tapsets/mine.stp')}})
expect(e.diagnostics(), [])
e.uri = uri_of('macros.stpm')
expect(e.check('@define one %( 1 %)'), [])
expect(len(e.check('probe begin {}')), 1)
e.quit()
EOF
}

test_nothing_is_built_or_run() {
	need strace
	build_shapes
	strip shapes
	mkdir bin
	printf '#!/bin/sh\nexec strace -f -qq -o calls -e trace=execve,connect "%s/sonde" "$@"\n' "$BUILD" >bin/sonde
	printf '#!/bin/sh\ntouch asked\n' >bin/debuginfod-find
	chmod +x bin/*
	strace -o /dev/null true || skip "ptrace is not allowed here"
	PATH=$PWD/bin:$PATH DEBUGINFOD_URLS=file://$PWD editor <<'EOF'
e = Editor()
expect(e.check('# options: -g -c "touch ran" -p5 -r 1.0 -o ran\nprobe begin { system("touch ran"); println(%{ 1 %}) }'), [])
expect(e.check('probe begin { println(@cast(0, "timeval", "<sys/time.h>")->tv_sec) }')[0][1], 3)
expect(e.check('probe process("./shapes").statement("*@shapes.c:20") {}')[0][1], 1)
e.quit()
EOF
	[[ ! -e ran && ! -e asked ]] || fail "something has run"
	expect_no_match calls 'execve\("[^"]*/(g?cc|clang|make|touch|sonde-agent|sonde-guest)[^/"]*"|AF_INET'
	expect_match calls 'execve\(".*/sonde-lsp"'
}

test_bad_messages_get_protocol_errors() {
	editor <<'EOF'
e = Editor(initialize=False)
def refused(data, code, number=None):
    e.write(data)
    response = e.read_until(lambda message: 'error' in message)
    expect((response['id'], response['error']['code']), (number, code))
def call(method, params=None):
    return frame({'jsonrpc': '2.0', 'id': 'é', 'method': method, 'params': params})

refused(call('shutdown'), -32002, 'é')
for byte in call('initialize', {}):
    e.write(bytes([byte]))
assert e.read()['result']['capabilities']['hoverProvider']
refused(call('initialize', {}), -32600, 'é')
refused(call('textDocument/nothing'), -32601, 'é')
for body in b'', b'{"jsonrpc":', b'\xff\0', b'[' * 100000:
    refused(frame(body), -32700)
for message in [], 5, {}, {'jsonrpc': '2.0', 'id': [], 'method': 'shutdown'}:
    refused(frame(message), -32600)
refused(frame({'id': 7, 'method': 'shutdown'}), -32600, 7)
for header in b'Content-Type: x', b'Content-Length: -1', b'Content-Length: 1x':
    refused(header + b'\r\n\r\n', -32700)
refused(frame(b' ' * ((32 << 20) + 1)), -32700)

place = e.place('probe begin { pid^() }')
for params in None, {'textDocument': {'uri': 'file:///closed'}}, place | {'position': {'line': -1, 'character': 0}}:
    refused(call('textDocument/hover', params), -32602, 'é')
e.notify('textDocument/didChange', {'textDocument': {'uri': e.uri}, 'contentChanges': [{'text': 5}]})
assert 'text is missing' in e.read_until(lambda message: message['method'] == 'window/logMessage')['params']['message']
e.notify('$/unknown')
e.write(frame({'jsonrpc': '2.0', 'id': 1, 'result': None}))
expect(e.request('textDocument/hover', place | {'position': {'line': 1 << 40, 'character': 99}})['result'], None)
assert 'function pid' in e.request('textDocument/hover', place)['result']['contents']['value']

expect(e.request('shutdown')['result'], None)
refused(call('textDocument/hover', place), -32600, 'é')
e.notify('exit')
expect(e.server.wait(), 0)

for ending in frame({'jsonrpc': '2.0', 'method': 'exit'}), b'Content-Length: 10\r\n\r\n{':
    e = Editor()
    e.server.communicate(ending)
    expect(e.server.returncode, 1)
EOF
}

test_each_request_gets_one_response() {
	editor <<'EOF'
e = Editor()
numbers = [e.start_request('textDocument/hover', e.place(f'global g{i} probe begin {{ g{i}^ = 1 }}')) for i in range(10)]
e.notify('$/cancelRequest', {'id': numbers[-1]})
last, responses = e.start_request('shutdown'), []
while (response := e.read_until(lambda message: 'id' in message))['id'] != last:
    responses.append(response)
responses.sort(key=lambda response: response['id'])
expect([response['id'] for response in responses], numbers)
expect([each['result']['contents']['value'] for each in responses[:-1]], [f'global g{i}:long' for i in range(9)])
assert 'result' in responses[-1] or responses[-1]['error']['code'] == -32800
EOF
}

test_messages_may_all_come_at_once() {
	editor <<'EOF'
messages = [{'id': 1, 'method': 'initialize', 'params': {}},
            {'method': 'textDocument/didOpen', 'params': {'textDocument': {'uri': 'untitled:1', 'text': '5'}}},
            {'id': 2, 'method': 'shutdown'}, {'method': 'exit'}]
e = Editor(initialize=False)
e.write(b''.join(frame(message | {'jsonrpc': '2.0'}) for message in messages))
e.server.stdin.close()
expect([e.read_until(lambda message: 'id' in message)['id'] for _ in range(2)], [1, 2])
expect(e.server.wait(), 0)
EOF
}

test_memory_does_not_grow_with_edits() {
	editor <<'EOF'
import os
e = Editor()
def use_after(edits):
    for i in range(edits):
        e.change({'text': f'# {"x" * 30000}\nprobe begin {{ println({i}) }}'})
    expect(e.diagnostics(), [])
    expect(e.complete('probe begin { execn^'), ['execname'])
    status = pathlib.Path(f'/proc/{e.server.pid}/status').read_text()
    assert len(os.listdir(f'/proc/{e.server.pid}/fd')) < 20
    return int(re.search(r'VmData:\s*(\d+)', status)[1])

before, after = use_after(20), use_after(150)
assert after - before < 512, f'from {before} to {after} KiB'
e.quit()
EOF
}

test_other_runs_do_not_load_the_json_library() {
	expect_equal "$(ldd "$BUILD/sonde" | grep -c jansson)" 0
	expect_equal "$(ldd "$BUILD/sonde-lsp" | grep -c jansson)" 1
}

test_takes_no_script() {
	run sonde --language-server script.stp
	expect_status 2
	expect_match stderr 'takes no script'
}
