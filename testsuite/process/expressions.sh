# SPDX-License-Identifier: GPL-2.0
# What a script can say about the probed code's data.
# shellcheck disable=SC2016

# shellcheck source=testsuite/probing.sh
source "$SOURCE/testsuite/probing.sh"

UNCHANGED='-20 -9 -7 100 20 5'

# The program's own line may come before the script's lines or among them.
trace_shapes() {
	use_fixtures shapes
	trace -c ./shapes -o traced "$@"
	expect_status 0
	expect_stderr </dev/null
	sed -i -E 's/0x[0-9a-f]{9,}/ADDRESS/g' traced
}

test_reading() {
	trace_shapes '
		global kept
		function following(shape) { return @cast(shape, "shape")->next }
		function scale() { return $scale }
		probe process("./shapes").function("draw") {
			for (s = $shape; s; s = s->next)
				println(user_string(s->name), " ", s->radius)
			i = 0
			println($shape->points[i++], " ", $shape->points[i++], " ", i)
			println(user_string(following($shape)->name), " ", (i ? $shape->next : 0)->initial)
			println(&$shape->box - $shape, " ", @offsetof("shape", box), " ", @cast_sizeof("box"))
			println(@defined($shape->tilt), @defined($shape->nothing), @defined($return),
				@type_member_defined("shape", box), " ", @choose_defined($old, $shape)->tilt)
			println(fp_to_string($shape->ratio, 1), " ", $GREEN, " ", @var("paint"), " ", $paint)
			try { println($shape->next->next->tilt) } catch (why) { println(isinstr(why, "null")) }
			println(@uderef(4, &$shape->box->height), " ", @uregister(4) & 0xff)
			kept[tid()] = $shape
		}
		probe process("./shapes").function("draw"), process("./shapes").function("measure") {
			println(ppfunc(), " ", scale(), " ", @defined($box) ? $box->height : -1)
		}
		probe process("./shapes").function("measure").return {
			println($box->height, " ", @entry($box)->height, " ", $return, " ", kept[tid()]->layer)
			println(user_string(@container_of(@entry($box), "shape", box)->name))
		}
		probe process("./shapes").function("note") {
			println(@cast($when, "timeval", "<sys/time.h>")->tv_usec, " ", @errno)
			println(@cast($when, "long", "nothing:./shapes")[0])
		}'
	expect_stdout "$UNCHANGED"
	expect_file traced 'square 4' 'circle 9' '10 20 2' 'circle 99' '20 20 8' '1001 -7' \
		'1.5 5 5 5' 1 '3 10' 'draw 10 -1' 'measure -3 3' '3 4 -9 100' square '34 20' 12
}

test_text() {
	trace_shapes '
		probe process("./shapes").function("draw") {
			println($shape$)
			println($shape$$)
			println($shape->points$, " ", $shape->name$, " ", $scale$, " ", $shape->next->next$)
		}
		probe process("./shapes").function("[mn][eo]*") { println($$parms, " | ", $$parms$) }
		probe process("./shapes").function("[dn][ro]*").return { println("<", $$return$, ">") }'
	expect_file traced <<-'END'
		{.name=[...], .note="a \"box\"", .initial='s', .box={...}, <union>={...}, .tilt=-7, .layer=100, .ratio=1.5, .points=[...], .next=ADDRESS}
		{.name="square", .note="a \"box\"", .initial='s', .box={.width=-2, .height=3}, <union>={.corners=4, .radius='\004'}, .tilt=-7, .layer=100, .ratio=1.5, .points=[10, ...], .next=ADDRESS}
		[10, ...] "square" 10 ERROR
		<return=-20>
		box=ADDRESS scale=ADDRESS | box={.width=-2, .height=3} scale=-3
		when=ADDRESS | when=ADDRESS
		<>
	END
}

test_writing() {
	need_module 'writes to a program'
	trace_shapes -g '
		probe process("./shapes").function("draw") {
			i = 1
			println($scale *= 2, " ", $shape->tilt--, " ", ++$shape->layer)
			$shape->points[i++] += 5
			@var("paint") = i
		}
		probe process("./shapes").function("measure").return { $return = 77 }'
	expect_stdout '-40 77 -8 101 25 2'
	expect_file traced '20 -7 101'
}

test_skip_badvars() {
	trace_shapes --skip-badvars '
		probe process("./shapes").function("draw") {
			println($nothing, $shape->nothing, $shape->next->next->tilt, " ", $shape->tilt)
		}'
	expect_file traced '000 -7'
}

test_mistakes() {
	use_fixtures shapes
	cat >mistakes.stp <<-'END'
		probe process("./shapes").function("draw") {
			println($shap, $return, $shape->box, $shape->box->depth, $scale->x, $scale[0])
			println($shape->points[3], &$shape->tilt, &$scale, @cast($shape, "shap")->x)
			if ($scale) either = $shape else either = &$shape->box
			lost = $nothing
			println(either->width, lost->x, pid()->x, @kderef(3, 0))
			$scale = 1
			unused = $nothing->at->all
		}
	END
	run translate -p2 mistakes.stp
	expect_status 1
	sed -n -e "s|$PWD/||" -e 's/@[^"]*"/"/' -e 's/^mistakes.stp://p' stderr >errors
	expect_file errors <<-'END'
		2:9: error: there is no '$shap' at process("shapes").function("draw")
		2:16: error: '$return' does not exist before the function returns
		2:33: error: 'box' does not fit in a number: its type is 'struct box'
		2:51: error: 'struct box' has no member 'depth'
		2:66: error: '$scale' has no members: its type is 'int'
		2:75: error: '$scale' cannot be indexed: its type is 'int'
		3:23: error: 'points' has 3 elements, so none is number 3
		3:28: error: 'tilt' has no address: it is a bit field
		3:43: error: '$scale' has no address: it is not in memory here
		3:52: error: 'shapes' has no type 'shap'
		6:9: error: 'either' may point to more than one type here
		6:24: error: there is no '$nothing' at process("shapes").function("draw")
		6:33: error: it is not known what 'pid()' points to
		6:51: error: the size for @kderef must be 1, 2, 4 or 8
		7:1: error: assigning to '$scale' changes the probed code's data, and needs -g
	END
}
